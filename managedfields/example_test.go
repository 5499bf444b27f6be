package managedfields_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/fieldmerge/fieldmerge/managedfields"
)

// A deployment tool learns, without a cluster, whether its apply would conflict,
// and what the server would store if it were forced.
func Example() {
	configMap := func(data map[string]any) map[string]any {
		return map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "app"}, "data": data}
	}
	server := managedfields.Server{Now: func() time.Time { return time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC) }}

	// A real tool reads the live object from its cluster or cache.
	created, err := server.Apply(managedfields.Request{Object: configMap(map[string]any{"mode": "safe", "team": "ops"}), Manager: "helm"})
	if err != nil {
		log.Fatal(err)
	}

	request := managedfields.Request{Live: created.Object, Object: configMap(map[string]any{"mode": "fast"}), Manager: "gitops"}
	result, err := server.Apply(request)
	var refusal *managedfields.ConflictError
	if errors.As(err, &refusal) {
		fmt.Println(refusal)
		request.Force = true
		result, err = server.Apply(request)
	}
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(result.Object["data"])
	for _, entry := range result.After {
		fmt.Println(entry.Manager, "owns", entry.Fields)
	}
	// Output:
	// Apply failed with 1 conflict: conflict with "helm": .data.mode
	// map[mode:fast team:ops]
	// gitops owns .data.mode
	// helm owns .data.team
}

func ExampleEntries() {
	object := map[string]any{"metadata": map[string]any{"managedFields": []any{
		map[string]any{"manager": "script", "operation": "Patch"},
		map[string]any{
			"manager": "editor", "operation": "Update", "apiVersion": "v1",
			"fieldsType": "FieldsV1", "fieldsV1": map[string]any{"f:data": map[string]any{"f:mode": map[string]any{}}},
		},
	}}}
	entries, err := managedfields.Entries(object)
	fmt.Println(err)
	for _, entry := range entries {
		fmt.Println(entry, "owns", entry.Fields)
	}
	// Output:
	// .metadata.managedFields[0] (manager "script"): operation is "Patch", not Apply or Update
	// "editor" using v1 owns .data.mode
}
