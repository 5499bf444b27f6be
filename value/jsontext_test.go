package value_test

import (
	"encoding/json"
	"testing"

	"github.com/fieldmerge/fieldmerge/value"
)

// From Go 1.27 on, encoding/json finds the methods that v7 gave FieldList. In the v6
// dialect they must change nothing.
func TestFieldListIsAListInJSON(t *testing.T) {
	for want, fields := range map[string]value.FieldList{
		`null`: nil,
		`[]`:   {},
		`[{"Name":"z\u003c","Value":null},{"Name":"a","Value":null}]`: {{Name: "z<"}, {Name: "a"}},
	} {
		if got, err := json.Marshal(&fields); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	var fields value.FieldList
	if err := json.Unmarshal([]byte(`[{"name":"a"}]`), &fields); err != nil || len(fields) != 1 || fields[0].Name != "a" {
		t.Errorf("reading a list: got %v, %v", fields, err)
	}
	if err := json.Unmarshal([]byte(`{"a":1}`), &fields); err == nil {
		t.Error("an object was read")
	}
}
