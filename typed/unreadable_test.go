package typed_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

func TestMalformedJSONInAStructIsNeverEmpty(t *testing.T) {
	deduced := typed.DeducedParseableType
	v, err := value.NewValueReflect(&struct{ X json.RawMessage }{json.RawMessage(`{"a":1,`)})
	if err != nil {
		t.Fatal(err)
	}
	broken := typed.AsTypedUnvalidated(v, deduced.Schema, deduced.TypeRef)
	_, setErr := broken.ToFieldSet()
	_, mergeErr := broken.Merge(broken.Empty())
	_, compareErr := broken.Compare(broken.Empty())
	for i, err := range []error{broken.Validate(), setErr, mergeErr, compareErr} {
		if err == nil || !strings.Contains(err.Error(), "error decoding object from json") {
			t.Errorf("operation %d: got %v", i, err)
		}
	}
}

func TestANaNKeyIsReadOnce(t *testing.T) {
	object, err := typed.DeducedParseableType.FromYAML(".nan: x")
	if err != nil {
		t.Fatal(err)
	}
	if text, _ := value.ToJSON(object.AsValue()); string(text) != `{".nan":"x"}` {
		t.Errorf("got %s", text)
	}
}

func TestADefaultBeyondInt64IsRefused(t *testing.T) {
	_, err := typed.NewParser("types: [{name: a, map: {fields: [{name: b, default: 18446744073709551615}]}}]")
	if err == nil || !strings.Contains(err.Error(), ".default: expected map") {
		t.Errorf("got %v", err)
	}
}
