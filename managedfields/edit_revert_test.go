package managedfields_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/managedfields"
)

// ownedAs reads "a:xy b:z" as the managers a, which owns x and y, and b.
func ownedAs(text string) map[string]any {
	var list []any
	for _, word := range strings.Fields(text) {
		manager, names, _ := strings.Cut(word, ":")
		fields := map[string]any{}
		for _, name := range names {
			fields["f:"+string(name)] = map[string]any{}
		}
		list = append(list, map[string]any{"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields})
	}
	if list == nil {
		return map[string]any{"metadata": map[string]any{}}
	}
	return map[string]any{"metadata": map[string]any{"managedFields": list}}
}

func TestRevert(t *testing.T) {
	for name, c := range map[string]struct{ before, after, present, want string }{
		"nothing since":              {"a:xy", "b:xy", "b:xy", "a:xy"},
		"never written":              {"a:xy", "b:xy", "a:xy", "a:xy"},
		"a new manager stays":        {"a:xy", "b:xy", "b:xy c:z", "a:xy c:z"},
		"new claims stay":            {"a:xy b:w", "b:wxy", "b:wxyz", "a:xy b:wz"},
		"a taken field stays taken":  {"a:xy", "b:xy", "b:x c:y", "a:x c:y"},
		"a shared field comes back":  {"a:xy", "b:xy", "b:xy c:y", "a:xy c:y"},
		"a pruned field stays away":  {"a:xy", "b:xy", "b:x", "a:x"},
		"the last entry comes back":  {"a:xy", "", "", "a:xy"},
		"forgotten and then claimed": {"a:xy", "", "c:y", "a:x c:y"},
		"an adoption":                {"", "b:x", "b:x c:y", "c:y"},
		"erased since":               {"a:x c:y", "b:x c:y", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := managedfields.Revert(ownedAs(c.present), ownedAs(c.before), ownedAs(c.after))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(ownedAs(c.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
