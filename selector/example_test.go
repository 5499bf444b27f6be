package selector_test

import (
	"fmt"
	"log"

	"github.com/fieldmerge/fieldmerge/selector"
)

// A category includes a resource that the group's preferred version lacks.
func ExampleCatalog_Select() {
	tools := []string{"tools"}
	catalog := selector.Catalog{
		{Group: "shop.example", Version: "v2", Plural: "saws", Categories: tools, Preferred: true},
		{Group: "shop.example", Version: "v1", Plural: "saws", Categories: tools},
		{Group: "shop.example", Version: "v1", Plural: "drills", Categories: tools},
	}
	resources, err := catalog.Select(selector.Resources{Terms: "tools"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resources)
	// Output: [saws.v2.shop.example drills.v1.shop.example]
}

func ExampleOffline() {
	catalog, err := selector.Offline()
	if err != nil {
		log.Fatal(err)
	}
	older, err := catalog.Select(selector.Resources{
		Terms:     "hpa",
		Predicate: func(r selector.Resource) bool { return !r.Preferred },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(older)
	// Output: [horizontalpodautoscalers.v1.autoscaling]
}

func ExampleObjects_Requests() {
	objects, err := selector.NewObjects(selector.ObjectSpec{Labels: "team=a", Namespaces: []string{"dev", "prod"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, request := range objects.Requests(selector.Resource{Version: "v1", Plural: "pods", Namespaced: true}) {
		fmt.Println(request.Namespace, request.Options.LabelSelector)
	}
	// Output:
	// dev team=a
	// prod team=a
}
