package value

import (
	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// FromJSON reads one JSON document. Every number becomes a float.
func FromJSON(input []byte) (Value, error) {
	data, err := jsonwire.Decode(dialect.Current.Clean(jsonwire.View(input)), jsonwire.Options{Detach: true})
	if err != nil {
		return nil, dialect.Current.SyntaxPrefix.Wrap(err)
	}
	return NewValueInterface(data), nil
}

// FromJSONFast is FromJSON.
func FromJSONFast(input []byte) (Value, error) { return FromJSON(input) }

// ToJSON writes v as compact JSON with sorted keys.
func ToJSON(v Value) ([]byte, error) {
	text, err := datum.AppendJSON(nil, nodeOf(v), dialect.Current.Spelling)
	if err == nil {
		err = dialect.Current.CheckCleaned(text)
	}
	if err != nil {
		return nil, dialect.Current.ValuePrefix.Wrap(err)
	}
	return text, nil
}

// ToYAML writes v as YAML.
func ToYAML(v Value) ([]byte, error) {
	if err := datum.CheckDepth(nodeOf(v)); err != nil {
		return nil, err
	}
	return yaml.Marshal(v.Unstructured())
}

// ToString returns v as paths print it. The form is for people: it is ambiguous
// for maps.
func ToString(v Value) string {
	return string(datum.AppendText(nil, nodeOf(v)))
}
