package walk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
)

// An item is the identity of a list's item, and where it stands.
type item struct {
	label    packed.Label
	position int
}

// Callers match these texts.
var (
	errNotAssociative = errors.New("invalid indexing of non-associative list")
	errNullItem       = errors.New("associative list with keys may not have a null element")
	errNonMapItem     = errors.New("associative list with keys may not have non-map elements")
	errMapInSet       = errors.New("associative list without keys has an element that's a map type")
	errListInSet      = errors.New("not supported: associative list with lists as elements")
	errNullInSet      = errors.New("associative list without keys has an element that's an explicit null")
)

// Identify returns the label of one item of a list, or false if it has none.
func Identify(n datum.Node, list *shape.Type) (packed.Label, bool) {
	var w walker
	label, err := w.identify(n, list)
	return label, err == nil
}

// identify returns the label of a list's item, which it appends to w.labels.
// If the item has no identity, the label is the invalid one.
func (w *walker) identify(n datum.Node, list *shape.Type) (packed.Label, error) {
	start, kind, labelKind := len(w.labels), n.Kind(), packed.KeyLabel
	var err error
	switch {
	case !list.Associative:
		err = errNotAssociative
	case kind == datum.Invalid && n.Err() != nil:
		err = n.Err()
	case len(list.Keys) == 0:
		labelKind, err = packed.ValueLabel, w.appendSetItem(n, kind)
	case kind == datum.Map:
		err = w.appendKey(n, list)
	case kind == datum.Null:
		err = errNullItem
	default:
		err = errNonMapItem
	}
	if err != nil {
		w.labels = w.labels[:start]
		return packed.Label{Kind: packed.InvalidLabel}, err
	}
	return packed.Label{Kind: labelKind, Text: jsonwire.View(w.labels[start:])}, nil
}

func (w *walker) appendSetItem(n datum.Node, kind datum.Kind) error {
	switch kind {
	case datum.Map:
		return errMapInSet
	case datum.List:
		return errListInSet
	case datum.Null:
		return errNullInSet
	}
	w.labels = packed.AppendValue(w.labels, n)
	return nil
}

// appendKey is the rule for keys: an absent field takes its default, and without
// one it is left out. It is never null, which is a value like any other.
func (w *walker) appendKey(n datum.Node, list *shape.Type) error {
	start, defaultsFrom := len(w.labels), 0
	keys := list.KeysIn(n)
	for i := range keys {
		key := &keys[i]
		if field := n.Get(key.Name); !field.IsAbsent() {
			w.labels = packed.AppendKeyField(list.Defaults.Append(w.labels, defaultsFrom, key.Start), key.Name, field)
			defaultsFrom = key.End
		} else if list.Item.Atom.Map == nil {
			return noDefaultError{list.Item, key}
		}
	}
	w.labels = list.Defaults.Append(w.labels, defaultsFrom, list.Defaults.Len())
	if len(w.labels) == start {
		return noKeyError{list}
	}
	return nil
}

// These two quote the schema, so they are worded only if they are reported.
type (
	noKeyError     struct{ list *shape.Type }
	noDefaultError struct {
		item *shape.Type
		key  *shape.Key
	}
)

func (e noKeyError) Error() string {
	return fmt.Sprintf("associative list with keys has an element that omits all key fields %q "+
		"(and doesn't have default values for any key fields)", e.list.Atom.Keys)
}

func (e noDefaultError) Error() string {
	if !e.item.Resolved {
		return fmt.Sprintf("couldn't find default value for %v: invalid elementType for list", e.key.Name)
	}
	return fmt.Sprintf("couldn't find default value for %v: associative list may not have non-map types", e.key.Name)
}

// A listIndex identifies the items of a list. Indexes are released in the
// reverse order of their making.
type listIndex struct {
	items  []item // in list order, until sorted
	labels int    // where the labels begin
	faulty bool   // some item has no identity
}

func (w *walker) index(list datum.Node, t *shape.Type) listIndex {
	x := listIndex{items: w.items.take(list.Len()), labels: len(w.labels)}
	for i := range x.items {
		if cap(w.labels)-len(w.labels) < 64 {
			w.labels = slices.Grow(w.labels, len(w.labels)+1024)
		}
		label, err := w.identify(list.At(i), t)
		x.items[i], x.faulty = item{label, i}, x.faulty || err != nil
	}
	return x
}

func (w *walker) releaseIndex(x listIndex) {
	w.items.release(x.items)
	w.labels = w.labels[:x.labels]
}

// sort puts the items in label order, and those of one label in list order.
func (x listIndex) sort() {
	if len(x.items) > 1 {
		slices.SortFunc(x.items, func(a, b item) int {
			if order := a.label.Compare(b.label); order != 0 {
				return order
			}
			return a.position - b.position
		})
	}
}

func (w *walker) sortedIndex(list datum.Node, t *shape.Type) listIndex {
	x := w.index(list, t)
	x.sort()
	return x
}

// cutGroup takes the items of the first label off a sorted run.
func cutGroup(items []item) (group, rest []item) {
	n := min(1, len(items))
	for n < len(items) && items[n].label.Equal(items[0].label) {
		n++
	}
	return items[:n], items[n:]
}

// A join pairs the items of two sorted indexes by label.
type join struct {
	left, right         []item // the current label's items; one side may have none
	restLeft, restRight []item
}

func joinOf(left, right listIndex) join {
	return join{restLeft: left.items, restRight: right.items}
}

func (j *join) next() bool {
	order := len(j.restRight) - len(j.restLeft)
	if len(j.restLeft) > 0 && len(j.restRight) > 0 {
		order = j.restLeft[0].label.Compare(j.restRight[0].label)
	}
	j.left, j.right = nil, nil
	if order <= 0 {
		j.left, j.restLeft = cutGroup(j.restLeft)
	}
	if order >= 0 {
		j.right, j.restRight = cutGroup(j.restRight)
	}
	return len(j.left)+len(j.right) > 0
}

func (j *join) label() packed.Label {
	if len(j.left) > 0 {
		return j.left[0].label
	}
	return j.right[0].label
}

// hasRepeats reports whether two items of a sorted index have one label.
func (x listIndex) hasRepeats() bool {
	for i := 1; i < len(x.items); i++ {
		if x.items[i].label.Equal(x.items[i-1].label) {
			return true
		}
	}
	return false
}

// repeats returns, by position, whether an earlier item of a sorted index has
// the same label. It is for reporting.
func (x listIndex) repeats() []bool {
	repeated := make([]bool, len(x.items))
	for i := 1; i < len(x.items); i++ {
		repeated[x.items[i].position] = x.items[i].label.Equal(x.items[i-1].label)
	}
	return repeated
}

func (w *walker) failItem(position int, err error) {
	if w.admitProblem() {
		w.fail(fmt.Sprintf("element %d: %v", position, err))
	}
}

func (w *walker) failRepeat(label packed.Label) {
	if w.admitProblem() {
		w.fail("duplicate entries for key " + label.String())
	}
}

// checkIndex reports the items of a sorted index that have no identity, and
// repeated ones unless they are allowed. It returns whether there were none.
func (w *walker) checkIndex(x listIndex, list datum.Node, t *shape.Type, allowRepeats bool) bool {
	if !x.faulty && (allowRepeats || !x.hasRepeats()) {
		return true
	}
	for i, repeated := range x.repeats() {
		if label, err := w.identify(list.At(i), t); err != nil {
			w.failItem(i, err)
		} else if repeated && !allowRepeats {
			w.failRepeat(label)
		}
	}
	return false
}
