// Command consumer knows only Kubernetes' modules. It runs into a conflict and
// says which engine found it.
package main

import (
	"fmt"
	"log"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	_ "k8s.io/client-go/util/csaupgrade"
)

var kind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}
func (oneVersion) Default(runtime.Object)                              {}
func (oneVersion) New(schema.GroupVersionKind) (runtime.Object, error) { return widget(nil), nil }

func widget(spec map[string]any) runtime.Object {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(kind)
	return object
}

func main() {
	types, scheme := managedfields.NewDeducedTypeConverter(), oneVersion{}
	manager, err := managedfields.NewDefaultCRDFieldManager(types, scheme, scheme, scheme, kind, kind.GroupVersion(), "", nil)
	if err != nil {
		log.Fatal(err)
	}
	live, err := manager.Apply(widget(nil), widget(map[string]any{"size": "small"}), "first", false)
	if err != nil {
		log.Fatal(err)
	}
	_, err = manager.Apply(live, widget(map[string]any{"size": "large"}), "second", false)
	fmt.Println(err)

	value, err := types.ObjectToTyped(live)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reflect.TypeOf(value).Elem().PkgPath())
}
