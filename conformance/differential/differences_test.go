package differential

import (
	"fmt"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/probe"
	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/reference"
)

// These tests keep rows of docs/compatibility.md true, on both sides.

func TestDifferenceInAnOmittedListOfAStruct(t *testing.T) {
	type rule struct {
		ResourceNames []string `json:"resourceNames,omitempty"`
	}
	type role struct {
		Rules []rule `json:"rules"`
	}
	left, right := &role{[]rule{{}}}, &role{[]rule{{ResourceNames: []string{}}}}
	isSame := func(report probe.Report) bool { return report["Compare"].([]any)[3].(bool) }
	ours, theirs := probe.Structs("__untyped_deduced_", left, right), reference.Structs("__untyped_deduced_", left, right)
	if !isSame(ours) || isSame(theirs) {
		t.Errorf("nil and empty are the same for us: %t, and for the reference: %t", isSame(ours), isSame(theirs))
	}
}

func TestDifferenceInTextAfterYAML(t *testing.T) {
	for _, text := range []string{"{a: 1} x", `{"a": 1} {}`, "a: 1\n---\nb: 1"} {
		ours, theirs := probe.YAML([]byte(text))["FromYAML"], reference.YAML([]byte(text))["FromYAML"]
		if ours != "error" || fmt.Sprint(theirs) != "map[a:1]" {
			t.Errorf("%q: we read %v, and the reference %v", text, ours, theirs)
		}
	}
}

func TestNilContainersInPaths(t *testing.T) {
	for empty, data := range map[string]any{"v:[]": []any(nil), "v:{}": map[string]any(nil)} {
		want := "v:null"
		if onV7 {
			want = empty
		}
		name := func(report probe.Report) any { return report["item"].([]any)[0] }
		if ours, theirs := name(probe.Written(data)), name(reference.Written(data)); ours != empty || theirs != want {
			t.Errorf("%#v: we write %v, and the reference %v; want %s and %s", data, ours, theirs, empty, want)
		}
	}
}
