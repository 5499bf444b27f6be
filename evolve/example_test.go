package evolve_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func readExample(name string) []byte {
	data, err := os.ReadFile("../examples/evolve/" + name)
	if err != nil {
		log.Fatal(err)
	}
	return data
}

func exampleChange() *evolve.Change {
	before, err := openapi.Load(readExample("crd-old.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	after, err := openapi.Load(readExample("crd-new.yaml"))
	if err != nil {
		log.Fatal(err)
	}
	change, err := evolve.Compare(before, after)
	if err != nil {
		log.Fatal(err)
	}
	return change
}

func ExampleChange_Findings() {
	for _, f := range exampleChange().Findings() {
		fmt.Println(f.Severity, f.Rule, f.Kind, f.Path)
		fmt.Println(f.Message)
	}
	// Output:
	// unsafe key-promoted Proxy .spec.ports
	// the existing field "protocol" becomes a key
}

func ExampleChange_Repair() {
	var proxy map[string]any
	if err := yaml.Unmarshal(readExample("proxy.yaml"), &proxy); err != nil {
		log.Fatal(err)
	}
	repair, err := exampleChange().Repair(proxy)
	if err != nil {
		log.Fatal(err)
	}
	entries, err := managedfields.Entries(repair.Object)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entries[0].Fields)
	for _, f := range repair.Remaining {
		fmt.Printf("%s: %s\n", f.Manager, f.Message)
	}
	// Output:
	// .spec.ports[port=53,protocol="UDP"]
	// .spec.ports[port=53,protocol="UDP"].port
	// .spec.ports[port=53,protocol="UDP"].protocol
	// dns-team: the manifest must set protocol="UDP" in this item, or it names another
}

func ExampleChange_CheckInstalled() {
	for _, name := range []string{"crd-old.yaml", "crd-new.yaml"} {
		served, _ := openapi.Load(readExample(name))
		err := exampleChange().CheckInstalled(served)
		fmt.Println(name, "is too early:", errors.As(err, new(*evolve.NotInstalledError)))
	}
	// Output:
	// crd-old.yaml is too early: true
	// crd-new.yaml is too early: false
}
