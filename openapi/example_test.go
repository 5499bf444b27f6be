package openapi_test

import (
	"fmt"
	"log"

	"github.com/fieldmerge/fieldmerge/openapi"
)

func ExampleBuiltin() {
	service, err := openapi.Builtin().Lookup("v1", "Service")
	if err != nil {
		log.Fatal(err)
	}
	manifest, err := service.Type.FromYAML(`spec: {ports: [{port: 80}]}`)
	if err != nil {
		log.Fatal(err)
	}
	fields, err := manifest.ToFieldSet()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fields)
	// Output:
	// .spec.ports[port=80,protocol="TCP"]
	// .spec.ports[port=80,protocol="TCP"].port
}

func ExampleLoad() {
	custom, err := openapi.Load([]byte(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          workers: {type: integer, default: 2}
`))
	if err != nil {
		log.Fatal(err)
	}
	catalog := openapi.Join(openapi.Builtin(), custom)

	queue, err := catalog.Lookup("example.test/v1", "Queue")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(queue.Plural, queue.Default(map[string]any{}))

	_, err = catalog.Lookup("example.test/v2", "Queue")
	fmt.Println(err)
	// Output:
	// queues map[workers:2]
	// no schema for kind "Queue" in "example.test/v2" (known versions: v1)
}
