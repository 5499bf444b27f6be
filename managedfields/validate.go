package managedfields

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/refusal"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/strategy"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Fault is one reason for which a server would refuse a manifest.
type Fault struct {
	// Path names list items by their keys where they have any.
	Path fieldpath.Path
	// Indexed is Path with every item named by its index, which tells duplicates apart.
	Indexed fieldpath.Path
	// Duplicates is, for a repeated key, the indexed path of the first item with it.
	Duplicates fieldpath.Path
	// Message may end in "got" and a value from the manifest.
	Message string
	// ApplyOnly means that a stored object, or an update, may be like this.
	ApplyOnly bool
	// UnknownField means that the schema has no field of this name. A newer one may.
	UnknownField bool
}

// Validate lists everything for which server-side apply would refuse the shape
// of a manifest: unknown fields, wrong types, duplicate keys, items without a
// key and a missing name. A server stops at the first few. It also lists each
// [Refusal] that holds whatever is live, such as a null that a CRD does not allow.
// A missing required field is none, unless it is inside an atomic value.
// A nil catalog stands for the built-in kinds. The error is that of
// [openapi.Catalog.Lookup].
func Validate(manifest map[string]any, catalog *openapi.Catalog) ([]Fault, error) {
	kind, err := cmp.Or(catalog, openapi.Builtin()).Lookup(object.APIVersion(manifest), object.Kind(manifest))
	if err != nil {
		return nil, err
	}
	v := validator{zeroKeysAreMissing: hasCode(kind)}
	if entries := object.Map(manifest, "metadata")["managedFields"]; entries != nil {
		path := object.Path("metadata", "managedFields")
		v.faults = append(v.faults, Fault{Path: path, Indexed: path, Message: "must not be in a manifest that is applied", ApplyOnly: true})
	}
	if name, _ := object.Get(manifest, "metadata", "name"); name == nil || name == "" {
		path := object.Path("metadata", "name")
		v.faults = append(v.faults, Fault{Path: path, Indexed: path, Message: "must be in a manifest that is applied", ApplyOnly: true})
	}
	v.check(&cursor.Place{Value: object.WithoutManagedFields(manifest), Type: cursor.TypeOf(kind.Type, kind.Definition)})
	v.addRefusals(object.WithoutManagedFields(manifest), kind, builtin.Nearest(catalog.KubernetesVersion()))
	return v.faults, nil
}

// addRefusals adds what [Server] refuses in the manifest whatever is live.
func (v *validator) addRefusals(manifest map[string]any, kind *openapi.Kind, release builtin.Release) {
	if guardsStatus(kind) {
		manifest = maps.Clone(manifest)
		delete(manifest, "status")
	}
	t := cursor.TypeOf(kind.Type, nil)
	var faults []cursor.Fault
	if kind.Custom {
		faults = customFaults(kind, t, manifest, nil)
	} else if hasCode(kind) {
		created := kind.Default(manifest)
		strategy.Prepare(t.Name(), strategy.Write{Object: created, Merged: manifest})
		faults = refusal.Write{Release: release, Type: t, Object: created}.Faults()
	}
	if faults == nil {
		return
	}
	sent, ofShape := newOwnership(manifest, nil, kind), v.faults
	for _, fault := range faults {
		at := fault.At.IndexedPath()
		overlaps := func(f Fault) bool { return overlap(at, f.Indexed) }
		if holdsWhateverIsLive(fault, sent) && !slices.ContainsFunc(ofShape, overlaps) {
			v.report(fault.At, Fault{Message: fault.Message, ApplyOnly: true})
		}
	}
}

// holdsWhateverIsLive is false for a fault that a live object could mend, since a
// manifest may be a part of an object. A null counts, as it is never meant.
func holdsWhateverIsLive(fault cursor.Fault, manifest *Ownership) bool {
	isAbsent := func(at *cursor.Place) bool { return manifest.Find(at.IndexedPath()) == nil }
	atomic, _ := fault.At.Type.Atomic(fault.At.Value)
	switch around := fault.At.AtomicAround(); {
	case around != nil:
		return !isAbsent(around)
	case fault.Class == cursor.Required, isAbsent(fault.At):
		return false
	case fault.Class == cursor.Invalid:
		return atomic || object.ShapeOf(fault.At.Value)&object.ScalarShapes != 0
	}
	return !slices.ContainsFunc(fault.Involved, isAbsent)
}

type validator struct {
	// zeroKeysAreMissing is set for built-in kinds. Their required keys default to
	// "" or 0, so an item without one merges, and is refused afterwards.
	zeroKeysAreMissing bool
	faults             []Fault
}

func (v *validator) report(at *cursor.Place, fault Fault) {
	fault.Path, fault.Indexed = at.Path(), at.IndexedPath()
	v.faults = append(v.faults, fault)
}

func (v *validator) check(at *cursor.Place) {
	switch {
	case !at.Type.Known():
		v.report(at, Fault{Message: "the schema has no type for this field"})
	case !at.Type.Fits(at.Value):
		v.report(at, Fault{Message: fmt.Sprintf("expected %s, got %s", describeType(at.Type), describeValue(at.Value))})
	case object.ShapeOf(at.Value) == object.ListShape:
		v.checkItems(at)
	default:
		v.checkFields(at)
	}
}

func (v *validator) checkFields(parent *cursor.Place) {
	for field := range parent.Children() {
		if field.IsUndeclared() {
			v.report(field, Fault{Message: "unknown field" + suggestField(field.Name, parent.Type), ApplyOnly: true, UnknownField: true})
		} else {
			v.check(field)
		}
	}
}

func suggestField(name string, t cursor.Type) string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	if meant, ok := words.Nearest(name, names); ok {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

func (v *validator) checkItems(list *cursor.Place) {
	var seen cursor.ByElement[*cursor.Place]
	for item := range list.Children() {
		element, identified := list.Type.Identify(item.Value)
		missing := v.missingKeys(item, identified)
		item.ByIndex = len(missing) > 0
		faultsBefore := len(v.faults)
		v.check(item)
		switch earlier := seen.Get(element); {
		case !list.Type.Associative():
		case len(missing) > 0:
			v.report(item, Fault{Message: "the item has no key: it needs " + strings.Join(missing, " and ")})
		case !identified && len(v.faults) == faultsBefore:
			v.report(item, Fault{Message: "an item of this list cannot be " + describeValue(item.Value)})
		case !identified: // Its own fault says enough.
		case earlier != nil:
			v.report(item, Fault{Message: "duplicate key", ApplyOnly: true, Duplicates: earlier[0].IndexedPath()})
		default:
			seen.Add(element, item)
		}
	}
}

// missingKeys returns, quoted, the key fields that the item cannot do without.
func (v *validator) missingKeys(item *cursor.Place, identified bool) (missing []string) {
	fields, isMap := item.Value.(map[string]any)
	for _, name := range item.Parent.Type.Keys() {
		if !isMap || fields[name] != nil {
			continue
		}
		fallback := item.Type.Default(name)
		// An image pull secret is the one item that a server stores without its key.
		zero := v.zeroKeysAreMissing && (fallback == "" || object.Equal(fallback, 0)) && !strings.HasSuffix(item.Type.Name(), ".LocalObjectReference")
		if !identified || item.Type.Requires(name) || zero {
			missing = append(missing, strconv.Quote(name))
		}
	}
	return missing
}

func describeType(t cursor.Type) string {
	return cmp.Or(map[object.Shape]string{object.BooleanShape: "true or false", object.ScalarShapes: "a scalar"}[t.Shapes()], t.Shapes().String())
}

// describeValue quotes a scalar, since its kind is often a surprise: "the number 80".
func describeValue(v any) string {
	switch shape := object.ShapeOf(v); shape {
	case object.StringShape:
		return fmt.Sprintf("the string %.60q", v)
	case object.BooleanShape:
		return fmt.Sprintf("the boolean %v", v)
	case object.NumberShape:
		return fmt.Sprintf("the number %v", v)
	case object.InvalidShape:
		return fmt.Sprintf("a Go %T", v)
	default:
		return shape.String()
	}
}
