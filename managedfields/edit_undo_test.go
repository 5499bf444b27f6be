package managedfields_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/managedfields"
)

// ownedAs reads "a:xy b:z" as the managers a, which owns x and y, and b. "b:z!" has
// written since, and "-y" says that the object lacks y.
func ownedAs(text string) map[string]any {
	obj := map[string]any{"apiVersion": "v1", "metadata": map[string]any{}, "w": "", "x": "", "y": "", "z": ""}
	var list []any
	for _, word := range strings.Fields(text) {
		if name, isAbsent := strings.CutPrefix(word, "-"); isAbsent {
			delete(obj, name)
			continue
		}
		word, isLater := strings.CutSuffix(word, "!")
		manager, names, _ := strings.Cut(word, ":")
		fields := map[string]any{}
		for _, name := range names {
			fields["f:"+string(name)] = map[string]any{}
		}
		entry := map[string]any{"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields}
		if isLater {
			entry["time"] = "2027-01-01T00:00:00Z"
		}
		list = append(list, entry)
		obj["metadata"] = map[string]any{"managedFields": list}
	}
	return obj
}

type undoCase struct{ before, after, present, want string }

func TestRevert(t *testing.T) {
	for name, c := range map[string]undoCase{
		"nothing since":                 {"a:xy", "b:xy", "b:xy", "a:xy"},
		"never written":                 {"a:xy", "b:xy", "a:xy", "a:xy"},
		"a new manager stays":           {"a:xy", "b:xy", "b:xy c:z", "a:xy c:z"},
		"new claims stay":               {"a:xy b:w", "b:wxy", "b:wxyz", "a:xy b:wz"},
		"a taken field stays taken":     {"a:xy", "b:xy", "b:x c:y", "a:x c:y"},
		"a shared field comes back":     {"a:xy", "b:xy", "b:xy c:y", "a:xy c:y"},
		"a pruned field stays away":     {"a:xy", "b:xy", "b:x", "a:x"},
		"the last entry comes back":     {"a:xy", "", "", "a:xy"},
		"forgotten and then claimed":    {"a:xy", "", "c:y", "a:x c:y"},
		"an adoption":                   {"", "b:x", "b:x c:y", "c:y"},
		"erased since":                  {"a:x c:y", "b:x c:y", "", ""},
		"forgotten and then deleted":    {"a:xy", "a:x", "a:x -y", "a:x -y"},
		"a claim to nothing comes back": {"a:xy -y", "a:x -y", "a:x -y", "a:xy -y"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, false) })
	}
}

func TestRevertOfAnUnconfirmedChange(t *testing.T) {
	for name, c := range map[string]undoCase{
		"written":                                {"a:xy", "b:xy", "b:xy", "a:xy"},
		"written, and another came":              {"a:xy", "b:xy", "b:x c:yz", "a:x c:yz"},
		"never written":                          {"a:xy", "b:xy", "a:xy", "a:xy"},
		"never written, and the receiver came":   {"a:xy", "b:xy", "a:xy b:xy", "a:xy b:xy"},
		"never written, and the receiver forced": {"a:xy", "b:xy", "a:x b:xy!", "a:x b:xy!"},
		"either way":                             {"a:xy", "b:xy", "b:xy!", "a:xy b:xy!"},
		"an adoption, either way":                {"", "b:x", "b:xy", "b:xy"},
		"erased":                                 {"a:x c:y", "b:x c:y", "", "a:x c:y"},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, true) })
	}
}

func TestRevertWarnsOfAReceiverThatHasWritten(t *testing.T) {
	undo := managedfields.UndoOf(ownedAs("a:xy"), ownedAs("b:xy"))
	for present, warnings := range map[string]int{"b:xy!": 1, "b:xy c:z!": 0, "b:z!": 0} {
		if edit, err := undo.Revert(ownedAs(present)); err != nil || len(edit.Warnings) != warnings {
			t.Errorf("%s: %v, %v", present, edit, err)
		}
	}
}

func (c undoCase) check(t *testing.T, unconfirmed bool) {
	undo, got := managedfields.UndoOf(ownedAs(c.before), ownedAs(c.after)), ownedAs(c.present)
	undo.Unconfirmed = unconfirmed
	edit, err := undo.Revert(got)
	if err != nil {
		t.Fatal(err)
	}
	if edit.Object != nil {
		got = edit.Object
	}
	if diff := cmp.Diff(ownedAs(c.want), got); diff != "" {
		t.Error(diff)
	}
}
