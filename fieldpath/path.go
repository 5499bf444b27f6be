package fieldpath

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/value"
)

// A Path leads from the root of an object to one of its parts.
type Path []PathElement

// String returns the path as conflict messages print it. Field names are not
// escaped, so the text can be ambiguous; [FormatPath] never is.
func (fp Path) String() string {
	var room labelRoom
	text := make([]byte, 0, 128)
	for i := range fp {
		label, _ := fp[i].label(room[:0])
		text = label.AppendText(text)
	}
	return string(text)
}

// Equals reports whether the paths have equal elements.
func (fp Path) Equals(fp2 Path) bool { return slices.EqualFunc(fp, fp2, PathElement.Equals) }

// Compare orders paths element by element, a prefix first.
func (fp Path) Compare(rhs Path) int { return slices.CompareFunc(fp, rhs, PathElement.Compare) }

// Copy returns a new path of the same elements.
func (fp Path) Copy() Path { return append(make(Path, 0, len(fp)), fp...) }

// MakePath builds a path. A part is a PathElement, a string for a field name, a
// *value.FieldList for a key, a value.Value for an item of a set, or an int.
func MakePath(parts ...any) (Path, error) {
	path := slices.Grow(Path(nil), len(parts))
	for _, part := range parts {
		element, err := elementOf(part)
		if errors.Is(err, errNoElement) {
			err = fmt.Errorf("unable to make %#v into a path element", part)
		}
		if err != nil {
			return nil, err
		}
		path = append(path, element)
	}
	return path, nil
}

// MakePathOrDie is MakePath for literals. It panics on an error.
func MakePathOrDie(parts ...any) Path { return must(MakePath(parts...)) }

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

var errNoElement = errors.New("not a path element")

func elementOf(part any) (PathElement, error) {
	switch part := part.(type) {
	case PathElement:
		return part, nil
	case string:
		return FieldNameElement(part), nil
	case int:
		return IndexElement(part), nil
	case value.Value:
		return ValueElement(part), nil
	case *value.FieldList:
		if part == nil || len(*part) == 0 {
			return PathElement{}, errors.New("associative list key type path elements must have at least one key (got zero)")
		}
		return PathElement{Key: part}, nil
	}
	return PathElement{}, errNoElement
}
