package fieldpath

import (
	"io"

	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// ErrUnknownPathElementType is returned for a FieldsV1 name whose prefix is none
// of f:, k:, v: and i:.
var ErrUnknownPathElementType = packed.ErrUnknownKind

// ToJSON returns the set as FieldsV1.
func (s *Set) ToJSON() ([]byte, error) { return s.peek().FieldsV1() }

// ToJSONStream writes the set as FieldsV1.
func (s *Set) ToJSONStream(w io.Writer) error {
	text, err := s.ToJSON()
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// FromJSON replaces the set with one read from FieldsV1. Names of an unknown
// type are skipped. Every number in a key becomes a float, which rounds integers
// above 2^53. After an error the set holds what could be read, except that the
// v7 dialect leaves it alone if the error lies inside the set's text.
func (s *Set) FromJSON(r io.Reader) error {
	content, whole, err := packed.ReadFieldsV1(r)
	if !whole && dialect.Current.KeepsSetOnError {
		return err
	}
	*s = Set{}
	if content != "" {
		shared := &level{packed: packed.EditableOf(content)}
		s.Members.level, s.Children.level = shared, shared
	}
	return err
}

// SerializePathElement returns the name that pe has in FieldsV1.
func SerializePathElement(pe PathElement) (string, error) {
	var room labelRoom
	label, _ := pe.label(room[:0])
	name, err := label.AppendName(make([]byte, 0, 128))
	if err != nil {
		if label.Kind != packed.InvalidLabel {
			err = dialect.Current.ValuePrefix.Wrap(err)
		}
		return "", err
	}
	return string(name), nil
}

// DeserializePathElement returns the element that a FieldsV1 name stands for.
func DeserializePathElement(s string) (PathElement, error) {
	label, err := packed.ParseName(s)
	if err != nil {
		return PathElement{}, err
	}
	return new(elementMaker).element(label), nil
}
