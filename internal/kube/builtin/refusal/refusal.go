// Package refusal finds what the server's validation refuses in a built-in object,
// as far as a merge can bring it about: a field that cannot change, two of a one-of,
// a repeated name, and a struct without a required field. It judges no value by itself.
//
// Each rule is one that a real server was seen to enforce. A missing rule costs a
// late surprise, but a wrong one stops a sound write.
package refusal

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

type fields = map[string]any

// Write is an object that is ready to be stored.
type Write struct {
	Release builtin.Release
	Type    cursor.Type
	Object  map[string]any
	// Live is nil in a create.
	Live map[string]any
	// Merged is Object as it was before it was decoded.
	Merged map[string]any
	// Kept may name top-level fields that equal the live ones. They have no new fault, and are passed over.
	Kept []string
}

func (w Write) change() *change {
	return &change{checker: checker{Place: &cursor.Place{Value: w.Object, Type: w.Type}, fields: w.Object}, Write: w}
}

// Faults returns those of a write to the main resource. A fault that the live object has
// too does not count, since the server stored that.
func (w Write) Faults() []cursor.Fault {
	c := w.change()
	c.faults = slices.DeleteFunc(check(rules, c.Place, w.Kept, InMetadata(w.Type, w.Object, w.Live)), isOverlooked)
	if w.Type.Name() == autoscaling+"HorizontalPodAutoscaler" {
		checkScalingPolicies(c)
	}
	if w.Live == nil {
		return c.faults
	}
	if c.faults != nil {
		old := check(rules, &cursor.Place{Value: w.Live, Type: w.Type}, nil, nil)
		c.faults = slices.DeleteFunc(c.faults, func(f cursor.Fault) bool { return slices.ContainsFunc(old, f.Equals) })
	}
	if w.changesOfImmutable() == nil {
		return c.faults
	}
	w.Object, w.Live = w.withoutGated()
	w.Kept = nil
	return append(c.faults, w.changesOfImmutable()...)
}

func (w Write) changesOfImmutable() []cursor.Fault {
	c := w.change()
	if rule := immutable[w.Type.Name()]; rule != nil {
		rule(c)
	}
	return c.faults
}

// isOverlooked reports whether a fault is in a part that the server does not validate.
func isOverlooked(f cursor.Fault) bool {
	for _, at := range append(slices.Clip(f.Involved), f.At) {
		for ; at.Parent != nil; at = at.Parent {
			if mayBeGated(at) || isShadowedVolume(at) || at.Name == "selector" && at.Parent.Type.Name() == autoscaling+"MetricIdentifier" {
				return true
			}
		}
	}
	return false
}

// isShadowedVolume is for a StatefulSet, whose claim templates replace volumes of their names.
func isShadowedVolume(at *cursor.Place) bool {
	for above := at.Parent; above != nil && at.Type.Name() == core+"Volume"; above = above.Parent {
		for claim := range above.Field("volumeClaimTemplates").Items() {
			if object.Equal(claim.Field("metadata").Field("name").Value, at.Field("name").Value) {
				return true
			}
		}
	}
	return false
}

// StatusFaults returns those of a write to the status, of which few parts have a rule here.
func (w Write) StatusFaults() []cursor.Fault {
	c := w.change()
	c.faults = InMetadata(w.Type, w.Object, w.Live)
	switch w.Type.Name() {
	case resource + "ResourceClaim":
		c.unique("status.devices", "device", "driver", "pool", "shareID")
	case core + "Pod":
		fixAppArmorAnnotations(c)
	}
	return c.faults
}

// InMetadata returns the faults of the metadata, which any kind may have.
func InMetadata(t cursor.Type, obj, live map[string]any) (faults []cursor.Fault) {
	root := &cursor.Place{Value: obj, Type: t}
	var controller *cursor.Place
	for owner := range root.Field("metadata").Field("ownerReferences").Items() {
		reference, _ := owner.Value.(map[string]any)
		c := &checker{Place: owner, fields: reference, faults: faults}
		c.require("apiVersion", "kind", "name", "uid")
		if c.has("controller") && controller != nil {
			c.report(cursor.Unique, c.at("controller"), "only one owner may be the controller", controller, owner)
		} else if c.has("controller") {
			controller = owner
		}
		faults = c.faults
	}
	for finalizer := range root.Field("metadata").Field("finalizers").Items() {
		if object.Has(live, "metadata", "deletionTimestamp") && !object.Contains(object.List(live, "metadata", "finalizers"), finalizer.Value) {
			faults = append(faults, cursor.Fault{Class: cursor.Immutable, At: finalizer, Message: "an object that is being deleted takes no new finalizer"})
		}
	}
	return faults
}
