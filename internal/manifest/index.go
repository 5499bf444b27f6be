package manifest

import (
	"fmt"
	"strings"
)

// Index pairs manifests with live objects. The zero Index is empty.
type Index struct {
	byID   map[ID]*Object
	byName map[string][]*Object
}

// Add makes o one of the objects that Find returns.
func (x *Index) Add(o *Object) {
	if x.byID == nil {
		x.byID, x.byName = map[ID]*Object{}, map[string][]*Object{}
	}
	id := o.ID()
	x.byID[id] = o
	x.byName[id.Name] = append(x.byName[id.Name], o)
}

// Find returns the object with that identity, or nil. An id without a namespace
// finds the one object of that name, and is an error if there are several.
func (x *Index) Find(id ID) (*Object, error) {
	if o := x.byID[id]; o != nil {
		return o, nil
	}
	if id.Namespace != "" {
		// An object without a namespace is cluster-scoped, or was saved without it.
		id.Namespace = ""
		return x.byID[id], nil
	}
	return x.FindFunc(id, func(o *Object) bool { return o.ID().Kind == id.Kind && o.ID().Group == id.Group })
}

// FindFunc is Find among the objects that fit, whatever their kind.
func (x *Index) FindFunc(id ID, fits func(*Object) bool) (*Object, error) {
	const shown = 5
	var found *Object
	var names []string
	for _, o := range x.byName[id.Name] {
		if id.Namespace != "" && o.ID().Namespace != id.Namespace || !fits(o) {
			continue
		}
		if len(names) == shown {
			names = append(names, "more")
			break
		}
		found, names = o, append(names, o.ID().String())
	}
	switch {
	case len(names) <= 1:
		return found, nil
	case id.Namespace == "":
		return nil, fmt.Errorf("%s has no namespace, and fits %s; choose one with -n", id, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%s fits %s; give only one of them", id, strings.Join(names, ", "))
}
