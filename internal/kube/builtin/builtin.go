// Package builtin holds the merge schema of Kubernetes' built-in kinds, and
// what their Go types do to an object on its way through the server.
//
// The data is written by conformance/genbuiltin. Each type has a line of its
// own, so that a program decodes only the types that its kinds use.
package builtin

import (
	_ "embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/fieldmerge/fieldmerge/schema"
)

// ObjectMeta names the type of every object's metadata.
const ObjectMeta = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"

var (
	//go:embed version.txt
	version string
	// Lines of "apiVersion kind typeName".
	//go:embed kinds.txt
	kindLines string
	// Lines of "typeName JSON", where the JSON is a Type.
	//go:embed types.txt
	typeLines string
)

// Version returns the version of the server that the data came from.
func Version() string { return strings.TrimSpace(version) }

// Kind names the type of a built-in kind.
type Kind struct{ APIVersion, Kind, TypeName string }

// Kinds lists the built-in kinds.
func Kinds() []Kind {
	var kinds []Kind
	for line := range strings.Lines(kindLines) {
		words := strings.Fields(line)
		kinds = append(kinds, Kind{APIVersion: words[0], Kind: words[1], TypeName: words[2]})
	}
	return kinds
}

var typesByName = sync.OnceValue(func() map[string]func() *Type {
	types := make(map[string]func() *Type, strings.Count(typeLines, "\n"))
	for line := range strings.Lines(typeLines) {
		name, text, _ := strings.Cut(line, " ")
		types[name] = sync.OnceValue(func() *Type {
			var t Type
			if err := json.Unmarshal([]byte(text), &t); err != nil {
				panic("the embedded type " + name + " is damaged: " + err.Error())
			}
			return &t
		})
	}
	return types
})

// named returns the type of that name, or nil.
func named(name string) *Type {
	if decode := typesByName()[name]; decode != nil {
		return decode()
	}
	return nil
}

// Definitions returns the named type and every type that it refers to.
func Definitions(name string) []schema.TypeDef {
	var definitions []schema.TypeDef
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		atom := named(name).ref(visit).Inlined
		definitions = append(definitions, schema.TypeDef{Name: name, Atom: atom})
	}
	visit(name)
	return definitions
}
