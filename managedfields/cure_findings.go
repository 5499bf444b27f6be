package managedfields

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// prove gives a finding its cure, or the reason that it has none. live is the object after
// the cures before it, and the result is the object after this one too.
func (o *Ownership) prove(s *suspect, live map[string]any) map[string]any {
	cure := &Cure{Transfer: s.Transfer, Forget: s.Forget}
	cured, err := o.tryCure(s, cure, live)
	if err != nil && s.fallback != nil {
		s.Message += fmt.Sprintf("; they cannot be transferred, since %v", err)
		s.Transfer, s.Forget, cure = nil, s.fallback, &Cure{Forget: s.fallback}
		cured, err = o.tryCure(s, cure, live)
	}
	if err != nil {
		s.NoCure = err.Error()
		return live
	}
	s.Cure = cure
	return cured
}

func (o *Ownership) tryCure(s *suspect, cure *Cure, live map[string]any) (map[string]any, error) {
	server := Server{Catalog: o.catalog}
	cured, err := server.carryOut(live, cure)
	if err != nil {
		return nil, err
	}
	last := Owners(cured, o.catalog)
	// Only new fields in its entry can make an applier's next apply do something new.
	if cure.Transfer != nil && s.applier != "" {
		if last, err = o.applyAgain(server, s, cure, Owners(live, o.catalog), cured); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(last.suspects(), func(other suspect) bool {
		return other.Rule == s.Rule && other.Manager == s.Manager && other.rekeys == s.rekeys
	}) {
		return nil, errors.New("the finding would come back")
	}
	return cured, nil
}

// applyAgain sends the applier's last manifest to the cured object, and notes the effects.
func (o *Ownership) applyAgain(server Server, s *suspect, cure *Cure, before *Ownership, cured map[string]any) (*Ownership, error) {
	if o.kind == nil || o.kind.Source == openapi.SourceDeduced {
		return nil, errors.New("the next apply cannot be predicted without the kind's schema")
	}
	manifest, err := before.lastManifest(s.applier)
	if err != nil {
		return nil, err
	}
	result, err := server.Apply(Request{Live: cured, Object: manifest, Manager: s.applier})
	if err != nil {
		return nil, fmt.Errorf("the next apply would fail: %w", err)
	}
	if err := checkAccepted(result); err != nil {
		return nil, err
	}
	after := Owners(result.Object, o.catalog)
	cure.Effects, cure.Deletes = differencesOf(newOwnership(result.Live, before.Entries, o.kind), after), result.Deleted
	cure.Assigned = result.Assigned
	if path := object.Path(o.kind.ReplicasPath...); len(path) > 0 && touches(cure.Effects, path) {
		return nil, errors.New("the next apply would reset the replicas")
	}
	// A leftover manager, such as a backup tool, may own finalizers and owner references that
	// controllers added. A cure must not remove those unless the object is being deleted.
	sparesControllers := s.Rule == RuleLeftoverManager && !object.Has(cured, "metadata", "deletionTimestamp")
	return after, checkEffects(cure.Effects, func(f *Field) bool {
		isControllers := overlap(f.Path(), object.Path("metadata", "finalizers")) || overlap(f.Path(), object.Path("metadata", "ownerReferences"))
		isOthers := slices.ContainsFunc(f.Owners, func(e *Entry) bool { return e.Manager != s.Manager && e.Manager != s.applier })
		return !isOthers && (!isControllers || !sparesControllers)
	})
}

// lastManifest is [Extract], but also has the data that a Secret was given as stringData.
func (o *Ownership) lastManifest(applier string) (map[string]any, error) {
	manifest, err := Extract(o.whole, ExtractOptions{Manager: applier, Catalog: o.catalog})
	if entry := o.applierNamed(applier); err == nil && entry != nil && kindOf(o.whole) == secretKind {
		for name, v := range object.Map(o.whole, "data") {
			if entry.Fields.Has(object.Path("stringData", name)) {
				object.Set(manifest, v, "data", name)
			}
		}
	}
	return manifest, err
}
