package walk

import (
	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// FieldSet returns the paths that n mentions: scalars, atomic containers, list
// items, undeclared keys, and fields that hold null or an empty map.
func FieldSet(n datum.Node, t *shape.Type) (packed.Set, []Problem) {
	survey, problems := SurveyOf(datum.None(), n, t, "")
	return survey.Set, problems
}

// A Survey is what one walk over a configuration learns, with the live object
// beside it. For an apply that changes nothing, it is the only walk.
type Survey struct {
	// Set is the configuration's field set.
	Set packed.Set
	// Unchanged says that merging it gives the live object back, if both are Sound.
	Unchanged bool
	// Regular says that pruning cannot take away a path in Set. The exceptions:
	// a container that is applied empty but is not, which pruning may leave
	// without a trace; and a list whose other items may, by losing key fields,
	// be mistaken for an applied one.
	Regular bool
}

// SurveyOf surveys config. If its set equals known, that string is reused.
func SurveyOf(live, config datum.Node, t *shape.Type, known packed.Set) (Survey, []Problem) {
	w := newWalker()
	// The walk is sorted anyway, so one pass reports in a fixed order.
	w.ordered, w.out = true, packed.NewBuilder()
	if kind := config.Kind(); !w.surveyLeaf(live, config, kind, t) {
		w.surveyContainer(live, config, t.ShapeOf(kind), t)
	}
	survey, problems := Survey{w.out.FinishAs(known), !w.changed, !w.irregular}, w.problems
	w.release()
	return survey, problems
}

// surveyLeaf deals with a node if it has nothing to descend into.
func (w *walker) surveyLeaf(live, config datum.Node, kind datum.Kind, t *shape.Type) bool {
	switch s := t.ShapeOf(kind); {
	case s == shape.Broken:
		w.fail(t.Problem)
	case s.IsLeaf():
		w.changed = w.changed || !datum.Equal(live, config)
	case isFilled(config, s):
		return false
	case isFilled(live, s):
		w.irregular = true
	default:
		w.checkReadable(config)
		w.changed = w.changed || !datum.Equal(live, config)
	}
	return true
}

func (w *walker) surveyChild(label packed.Label, live, config datum.Node, t *shape.Type, member bool) {
	kind := config.Kind()
	if w.surveyLeaf(live, config, kind, t) {
		// Only an empty associative list, in a declared field, leaves no trace.
		if member || t.ShapeOf(kind).IsLeaf() || kind == datum.Null || kind == datum.Map && !config.HasFields() {
			w.out.Leaf(label)
		}
		return
	}
	mark := w.out.Open(label)
	if w.deeper() {
		w.surveyContainer(live, config, t.ShapeOf(kind), t)
	}
	w.shallower()
	w.out.Close(mark, member)
}

func (w *walker) surveyContainer(live, config datum.Node, s shape.Shape, t *shape.Type) {
	if s == shape.GranularList {
		w.surveyList(live, config, t)
		return
	}
	if fields, ok := config.GoMap(); ok && len(fields) <= datum.SmallMap {
		w.surveySmallMap(live, fields, t)
		return
	}
	fields := w.sortedFields(config)
	for i := 0; i < len(fields) && !w.stopped; i++ {
		w.surveyField(live, fields[i].Name, fields[i].Value, t)
	}
	w.fields.release(fields)
}

func (w *walker) surveyField(liveMap datum.Node, name string, config datum.Node, parent *shape.Type) {
	t, declared := parent.Field(name)
	if kind := config.Kind(); kind.IsScalar() && t.TakesScalar(kind) { // most of a manifest
		w.changed = w.changed || !datum.Equal(liveMap.Get(name), config)
		w.out.Leaf(packed.Field(name))
		return
	}
	w.surveyChild(packed.Field(name), liveMap.Get(name), config, t, !declared)
}

// surveySmallMap asks for the fields in order if the map has nearly all that are declared.
func (w *walker) surveySmallMap(live datum.Node, fields map[string]any, t *shape.Type) {
	var sorted [datum.SmallMap]datum.GoField
	count := 0
	if probes := t.FieldsToProbe(len(fields)); len(probes) <= len(fields)+1 {
		for i := 0; i < len(probes) && count < len(fields); i++ {
			if data, ok := fields[probes[i].Name]; ok {
				sorted[count] = datum.GoField{Name: probes[i].Name, Data: data}
				count++
			}
		}
	}
	if count < len(fields) {
		sorted = datum.SortSmallMap(fields)
	}
	for i := 0; i < len(fields) && !w.stopped; i++ {
		w.surveyField(live, sorted[i].Name, datum.Of(sorted[i].Data), t)
	}
}

func (w *walker) surveyList(live, config datum.Node, t *shape.Type) {
	liveIndex, configIndex := w.sortedIndex(live, t), w.sortedIndex(config, t)
	partners := w.numbers.take(len(configIndex.items))
	othersPresent := false
	for j := joinOf(liveIndex, configIndex); !w.stopped && j.next(); {
		if len(j.right) == 0 {
			othersPresent = true
			continue
		}
		applied, liveItem := j.right[0], datum.None()
		if len(j.left) == 1 && len(j.right) == 1 {
			liveItem, partners[applied.position] = live.At(j.left[0].position), int32(j.left[0].position)
		} else {
			w.changed = true
		}
		if len(j.right) > 1 {
			w.out.Leaf(j.right[1].label) // repeated items are owned as one, with nothing below
		} else {
			w.surveyChild(applied.label, liveItem, config.At(applied.position), t.Item, true)
		}
	}
	for i := 1; i < len(partners) && !w.changed; i++ {
		w.changed = partners[i] < partners[i-1]
	}
	for i := 0; othersPresent && !w.irregular && i < len(configIndex.items); i++ {
		applied := configIndex.items[i]
		w.irregular = applied.label.HasHugeNumber() || hasWeakKey(config.At(applied.position), t)
	}
	w.numbers.release(partners)
	w.releaseIndex(configIndex)
	w.releaseIndex(liveIndex)
}

// hasWeakKey reports whether another item could get n's identity by losing key fields.
func hasWeakKey(n datum.Node, list *shape.Type) bool {
	for _, key := range list.Keys {
		if field := n.Get(key.Name); field.IsAbsent() || datum.Equal(field, key.Default) {
			return true
		}
	}
	return false
}

// WithNamedFields returns set with every declared field that has paths below it
// made a member.
func WithNamedFields(set packed.Set, t *shape.Type) packed.Set {
	out := packed.NewBuilder()
	addNamedFields(out, set, t)
	return out.FinishAs(set)
}

func addNamedFields(out *packed.Builder, set packed.Set, t *shape.Type) {
	entries := set.Entries()
	for entries.Next() {
		if !entries.HasBelow {
			out.Leaf(entries.Label)
			continue
		}
		below, declared := shape.Undeclared, false
		if entries.Label.Kind == packed.FieldLabel && t.Atom.Map != nil {
			below, declared = t.Field(entries.Label.Text)
		} else if entries.Label.Kind == packed.KeyLabel && t.Atom.List != nil {
			below = t.Item
		}
		mark := out.OpenEntry(&entries.Entry)
		addNamedFields(out, entries.Below, below)
		out.CloseKeeping(mark, entries.Member || declared)
	}
}
