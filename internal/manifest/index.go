package manifest

import (
	"fmt"
	"strings"
)

// Index pairs manifests with live objects. The zero Index is empty.
type Index struct {
	byID map[ID]*Object
	// byName is keyed by IDs without their namespace.
	byName map[ID][]*Object
}

// Add makes o one of the objects that Find returns.
func (x *Index) Add(o *Object) {
	if x.byID == nil {
		x.byID, x.byName = map[ID]*Object{}, map[ID][]*Object{}
	}
	id := o.ID()
	x.byID[id] = o
	id.Namespace = ""
	x.byName[id] = append(x.byName[id], o)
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
	found := x.byName[id]
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	}
	const shown = 5
	var namespaces []string
	for _, o := range found[:min(len(found), shown)] {
		namespaces = append(namespaces, o.ID().Namespace)
	}
	if len(found) > shown {
		namespaces = append(namespaces, "...")
	}
	return nil, fmt.Errorf("%s has no namespace and is in %d (%s); choose one with -n", id, len(found), strings.Join(namespaces, ", "))
}
