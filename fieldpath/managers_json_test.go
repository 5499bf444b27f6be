package fieldpath_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

func ExampleManagedFields_MarshalJSON() {
	owners := fieldpath.ManagedFields{"alice": fieldpath.NewVersionedSet(fieldpath.NewSet(fieldpath.MakePathOrDie("size")), "v1", true)}
	stored, _ := json.Marshal(owners)
	fmt.Println(string(stored))

	var loaded fieldpath.ManagedFields
	err := json.Unmarshal(stored, &loaded)
	fmt.Println(loaded.Equals(owners), err)
	// Output:
	// {"alice":{"apiVersion":"v1","applied":true,"fieldsV1":{"f:size":{}}}}
	// true <nil>
}

func TestStoredOwnersKeepOddNames(t *testing.T) {
	set := fieldpath.NewSet(fieldpath.MakePathOrDie("<a>", fieldpath.KeyByFields("name", "é&\"", "port", 1), "\u2028"))
	owners := fieldpath.ManagedFields{"": fieldpath.NewVersionedSet(set, "", false)}
	stored, err := json.MarshalIndent(owners, "", " ")
	var loaded fieldpath.ManagedFields
	if err != nil || json.Unmarshal(stored, &loaded) != nil || !loaded.Equals(owners) {
		t.Errorf("%s reads back as %v: %v", stored, loaded, err)
	}
	for _, damaged := range []string{`{"a":{}}`, `{"a":{"fieldsV1":{"k:[":{}}}}`} {
		if err := json.Unmarshal([]byte(damaged), &loaded); err == nil || !strings.Contains(err.Error(), `manager "a"`) {
			t.Errorf("%s: %v", damaged, err)
		}
	}
}
