package managedfields

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// This file finds what stays after an apply although the applier never dropped it: what
// an earlier type, an earlier tool or the applier's own updates left behind.

func (p *planner) leftoverWarnings() (all []Warning) {
	for _, f := range p.leftBehind() {
		all = append(all, warning(WarnLeftBehind, f.Path(),
			"it stays though the type beside it changes, and the server may refuse that; no apply removes what you do not own"))
	}
	for _, key := range p.formerStringData() {
		all = append(all, warning(WarnStringData, key.Path(), "it stays, though you dropped it from .stringData"))
	}
	waiting := p.waitingFinalizers()
	for _, f := range p.highestDropped(p.heldByOwnUpdates()) {
		if !slices.Contains(waiting, f) {
			all = append(all, warning(WarnOwnUpdate, f.Path(), "the manifest lacks it, but it stays: %q wrote it by an update, which no apply undoes", p.request.Manager))
		}
	}
	for _, finalizer := range waiting {
		holder := "nobody owns"
		if others := p.others(finalizer); len(others) > 0 {
			holder = "is held by " + words.Quoted(managersOf(others))
			if slices.ContainsFunc(others, p.isOwnUpdate) {
				holder += " through an update, which no apply undoes"
			}
		}
		all = append(all, warning(WarnFinalizer, finalizer.Path(), "the object is being deleted and waits for this finalizer, which %s", holder))
	}
	return all
}

func managersOf(entries []Entry) []string {
	return slices.Compact(each(entries, func(e Entry) string { return e.Manager }))
}

// leftBehind finds such fields as rollingUpdate beside a type that is no longer
// RollingUpdate. Schemas do not declare these unions; the names give them away.
func (p *planner) leftBehind() (left []*Field) {
	for _, fields := range p.altered() {
		var former []string
		for _, f := range fields {
			if f.before != nil && f.after != nil && f.after.Element.FieldName != nil {
				if old, isText := f.before.Value.(string); isText && f.after.Value != any(old) {
					former = append(former, strings.ToLower(old))
				}
			}
		}
		slices.Sort(former)
		for _, f := range fields {
			if former == nil || f.before == nil || f.after == nil || f.wanted != nil || len(f.after.Children) == 0 {
				continue
			}
			if _, found := slices.BinarySearch(former, strings.ToLower(*f.after.Element.FieldName)); found {
				left = append(left, f.after)
			}
		}
	}
	return left
}

// formerStringData returns the keys of a Secret that the writer has dropped from stringData.
func (p *planner) formerStringData() (keys []*Field) {
	if p.result.kind.GroupVersionKind != secretKind {
		return nil
	}
	for _, key := range childrenOf[map[string]any](p.after.Find(object.Path("data"))) {
		name := *key.Element.FieldName
		if !object.Has(p.request.Object, "stringData", name) && len(key.Owners) == 0 && p.previous().Has(object.Path("stringData", name)) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (p *planner) isOwnUpdate(entry Entry) bool {
	return entry.Manager == p.request.Manager && entry.Operation == OperationUpdate && entry.Subresource == p.request.Subresource
}

// heldByOwnUpdates returns the values that only the writer's Update entries own, less
// defaults, and less what this apply drops: that has a change of its own.
func (p *planner) heldByOwnUpdates() (held []*Field) {
	if !slices.ContainsFunc(p.result.After, p.isOwnUpdate) {
		return nil
	}
	p.after.Root.walk(func(f *Field) bool {
		isWhole := f.isValue() || f.Element.Key != nil && !hasParts(f)
		if isWhole && len(f.Owners) > 0 && !slices.ContainsFunc(f.Owners, func(e *Entry) bool { return !p.isOwnUpdate(*e) }) &&
			!p.isDefault(f) && !p.previous().Has(f.Path()) && !p.isFromStringData(f) {
			held = append(held, f)
		}
		return !isWhole
	})
	return held
}

func (p *planner) isFromStringData(f *Field) bool {
	key, isKey := secretKey(p.result.kind.GroupVersionKind, f)
	return isKey && object.Has(p.request.Object, "stringData", key)
}

// secretKey returns the name of f, if that is a key in the data of a Secret.
func secretKey(kind openapi.GroupVersionKind, f *Field) (name string, isKey bool) {
	if kind != secretKind || f.Element.FieldName == nil || !f.Parent.Path().Equals(object.Path("data")) {
		return "", false
	}
	return *f.Element.FieldName, true
}

// isLeftBehind reports whether an entry is from this manager's own updates, or from the
// tool or name under which the manifest was written before.
func (p *planner) isLeftBehind(entry Entry) bool {
	known, found := p.verdicts[entry.owner()]
	if found {
		return known
	}
	applied := entryList(p.result.Before).of(p.result.owner).Time
	switch {
	case p.isOwnUpdate(entry):
		known = true
	case entry.Subresource != p.request.Subresource, !applied.IsZero() && entry.Time.After(applied): // It is still at work.
	default:
		s := p.before.succession(entry, func(f *Field) bool { return !p.lacks(f) })
		known = s.tookOver() || isClientSide(entry) && s.coversFormer()
	}
	p.verdicts[entry.owner()] = known
	return known
}

// waitingFinalizers returns those that keep an object from going, and that the manifest lacks.
func (p *planner) waitingFinalizers() []*Field {
	if !object.Has(p.result.Object, "metadata", "deletionTimestamp") {
		return nil
	}
	finalizers := slices.Clone(childrenOf[[]any](p.after.Find(object.Path("metadata", "finalizers"))))
	return slices.DeleteFunc(finalizers, func(f *Field) bool { return !p.lacks(f) })
}

// abandonedFinalizers are the waiting ones that only a former writer of the manifest holds.
// Any other finalizer is its controller's to remove.
func (p *planner) abandonedFinalizers() []*Field {
	return slices.DeleteFunc(p.waitingFinalizers(), func(f *Field) bool {
		name, _ := f.Value.(string)
		return len(f.Owners) == 0 || object.IsKubernetesName(name) || slices.ContainsFunc(p.others(f), func(e Entry) bool { return !p.isLeftBehind(e) })
	})
}
