package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/refusal"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Refusal is one reason for which the server's validation refuses a write that it
// has merged. The server answers 422, and stores nothing.
type Refusal struct {
	Rule RefusalRule
	// Path leads to the field at fault, which may be absent. Indexed is the same
	// with every list item named by its index, as the server names it.
	Path, Indexed fieldpath.Path
	// Message quotes no value of a Secret. Its wording may change.
	Message string
	// Kept, if set, is the cause: a live field that stays although the manifest
	// of an apply lacks it. Owners are the other managers who keep it, if any.
	Kept   fieldpath.Path
	Owners []Entry
}

// RefusalRule names a kind of [Refusal]. Later releases may add rules.
type RefusalRule string

// The kinds of refusal.
const (
	RefusedImmutable RefusalRule = "immutable" // the field may not change
	RefusedOneOf     RefusalRule = "one-of"    // another field rules it out
	RefusedUnique    RefusalRule = "unique"    // another item has the same name or key
	RefusedRequired  RefusalRule = "required"  // it is absent or empty
	RefusedNull      RefusalRule = "null"      // a custom resource may not have a null here
	RefusedInvalid   RefusalRule = "invalid"   // the value does not fit a custom resource's schema
)

// customFaults checks a custom resource's metadata, and the rest against its definition if that is known.
func customFaults(kind *openapi.Kind, t cursor.Type, obj, live map[string]any) []cursor.Fault {
	faults := refusal.InMetadata(t, obj, live)
	if validator := decoding.Of(kind).Validator; validator != nil {
		faults = append(faults, validator.Faults(t, obj, live)...)
	}
	return faults
}

func (w *write) validateCustom(obj map[string]any) {
	faults := customFaults(w.kind, cursor.TypeOf(w.result.objectType, nil), obj, w.live)
	if w.owner.Subresource == subresourceStatus {
		faults = slices.DeleteFunc(faults, func(f cursor.Fault) bool { return !cursor.HasPrefix(f.At.Path(), object.Path("status")) })
	}
	w.noteRefusals(faults)
}

func (w *write) noteRefusals(faults []cursor.Fault) {
	var ownership, manifest *Ownership
	for _, fault := range faults {
		refused := Refusal{Rule: RefusalRule(fault.Class), Path: fault.At.Path(), Indexed: fault.At.IndexedPath(), Message: fault.Message}
		if w.owner.Operation == OperationApply && w.live != nil {
			if ownership == nil {
				ownership, manifest = newOwnership(w.result.merged, w.result.After, w.kind), newOwnership(w.object, nil, w.kind)
			}
			refused.Kept, refused.Owners = w.keptAmong(fault.Involved, ownership, manifest)
		}
		w.result.Refusals = append(w.result.Refusals, refused)
		if refused.Rule == RefusedNull {
			w.result.RefusedNulls = append(w.result.RefusedNulls, refused.Indexed)
		}
	}
}

// keptAmong returns a place that the merge took from the live object alone, and the
// other managers with a part in it. One that has such managers comes first.
func (w *write) keptAmong(places []*cursor.Place, merged, manifest *Ownership) (kept fieldpath.Path, owners []Entry) {
	for _, place := range places {
		path := place.Path()
		field := merged.Find(path)
		if field == nil || manifest.Find(path) != nil {
			continue
		}
		for _, owner := range field.AllOwners() {
			if !owner.SameOwner(w.owner) && !slices.ContainsFunc(owners, owner.SameOwner) {
				owners = append(owners, *owner)
			}
		}
		if owners != nil {
			return path, owners
		}
		if kept == nil && object.ShapeOf(field.Value) != 0 {
			kept = path
		}
	}
	return kept, nil
}
