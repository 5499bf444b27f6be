package managedfields

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/refusal"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Cure is a change of ownership that has been tried on a copy of the object: the
// server stores it, and then accepts the next apply.
type Cure struct {
	// Transfer and Forget are its steps, in that order. Either may be nil.
	Transfer *TransferOptions
	Forget   *ForgetOptions
	// Omit lists empty values that the manifest must leave out from now on.
	Omit []fieldpath.Path
	// Effects is what the next apply does only because of the cure, and Assigned has the
	// fields that the server then fills with values of its own.
	Effects  []Difference
	Assigned []fieldpath.Path
	// Deletes is true if that apply takes the last finalizer, so that the object goes.
	Deletes bool
}

// carryOut returns the live object after the steps of a cure.
func (s Server) carryOut(live map[string]any, cure *Cure) (map[string]any, error) {
	store := func(edit *Edit, err error) error {
		if err == nil && edit.Object != nil {
			live, err = edit.Object, s.checkStored(live, edit.Object)
		}
		return err
	}
	var err error
	if cure.Transfer != nil {
		err = store(Transfer(live, *cure.Transfer))
	}
	if cure.Forget != nil && err == nil {
		err = store(Forget(live, *cure.Forget))
	}
	return live, err
}

// checkStored predicts the write that gives an object its edited entries.
func (s Server) checkStored(live, edited map[string]any) error {
	if len(object.ManagedFields(edited)) == 0 {
		return nil
	}
	w, err := s.withDefaults().newWrite(Request{Live: live, Object: edited, Manager: "fieldmerge"}, OperationUpdate)
	if err == nil {
		err = w.run() // What the server would then store does not matter.
	}
	switch {
	case errors.As(err, new(*openapi.UnknownKindError)):
		return nil
	case err != nil:
		return fmt.Errorf("the server would refuse to change the owners: %w", err)
	case w.result.OwnershipError != nil:
		return fmt.Errorf("the server would not store the new owners: %w", w.result.OwnershipError)
	}
	return nil
}

// checkAccepted fails if the server would refuse the apply after a cure, or well might.
func checkAccepted(result *Result) error {
	if result.Refusals != nil {
		return fmt.Errorf("the server would then refuse %s: %s", fieldpath.FormatPath(result.Refusals[0].Path), result.Refusals[0].Message)
	}
	write := refusal.Write{Type: cursor.TypeOf(result.objectType, nil), Object: object.WithoutManagedFields(result.Object), Live: result.Live}
	if broken := write.BrokenReferences(); len(broken) > 0 {
		return fmt.Errorf("the server would then refuse %s: %s", fieldpath.FormatPath(broken[0].At.Path()), broken[0].Message)
	}
	return nil
}

// checkEffects refuses a cure that would change a value for which mayChange is false.
func checkEffects(effects []Difference, mayChange func(*Field) bool) (err error) {
	for _, effect := range effects {
		if effect.Old == nil || effect.Type == DifferenceReordered {
			continue
		}
		effect.Old.walk(func(part *Field) bool {
			if err == nil && part.isValue() && !mayChange(part) {
				err = fmt.Errorf("%s would be lost too%s", fieldpath.FormatPath(part.Path()), ownedBy(part))
			}
			return !part.Atomic
		})
	}
	return err
}

func ownedBy(f *Field) string {
	if len(f.Owners) == 0 {
		return ""
	}
	return fmt.Sprintf(", which %q owns", f.Owners[0].Manager)
}

// touches reports whether an effect is at, above or below path.
func touches(effects []Difference, path fieldpath.Path) bool {
	return slices.ContainsFunc(effects, func(d Difference) bool { return overlap(d.Path(), path) })
}

// overlap reports whether one path is the other, or lies below it.
func overlap(a, b fieldpath.Path) bool {
	n := min(len(a), len(b))
	return a[:n].Equals(b[:n])
}
