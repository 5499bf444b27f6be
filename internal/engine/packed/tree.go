package packed

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
)

// An unstructured object holds FieldsV1 as a tree of maps. This file converts between that
// and a Set without the text in between. It declines all that is unusual, for the text to decide.

// deepestTree keeps the recursion short, and ends it in a tree that contains itself.
const deepestTree = 200

type treeReader struct {
	names    reader
	branches []branch // a stack, with those of each level on the way down
	most     int
	out      *Builder
	unsorted bool
	usage    scratch.Usage
}

type branch struct {
	name  string
	below map[string]any
}

var treeReaders = sync.Pool{New: func() any { return new(treeReader) }}

// FromTree returns the set that the tree's JSON stands for, or false.
func FromTree(tree map[string]any) (set Set, ok bool) {
	r := treeReaders.Get().(*treeReader)
	r.out, r.unsorted, r.most = NewBuilder(), false, 0
	switch ok = r.level(tree, 0); {
	case !ok:
		r.out.Discard()
	case r.unsorted:
		set = r.out.FinishUnsorted()
	default:
		set = r.out.Finish()
	}
	if ok && r.usage.Keep(32*r.most+len(r.names.labels), 32*cap(r.branches)+cap(r.names.labels)) {
		r.out, r.names = nil, reader{labels: r.names.labels[:0]}
		treeReaders.Put(r)
	}
	return set, ok
}

func (r *treeReader) level(tree map[string]any, depth int) bool {
	base := len(r.branches)
	for name, v := range tree {
		below, _ := v.(map[string]any)
		if below == nil || depth > deepestTree || name == "." && len(below) > 0 || !utf8.ValidString(name) {
			return false
		}
		if name != "." {
			r.branches = append(r.branches, branch{name, below})
		}
	}
	r.most = max(r.most, len(r.branches))
	level := r.branches[base:]
	slices.SortFunc(level, func(a, b branch) int { return strings.Compare(a.name, b.name) })
	var previous Label
	for _, b := range level {
		text, isField := strings.CutPrefix(b.name, "f:")
		label := Field(text)
		if !isField {
			var err error
			if label, err = r.names.parseName(b.name); err != nil {
				return false
			}
		}
		r.unsorted, previous = r.unsorted || previous.Compare(label) >= 0, label
		if len(b.below) == 0 {
			r.out.Leaf(label)
			continue
		}
		mark := r.out.Open(label)
		if !r.level(b.below, depth+1) {
			return false
		}
		_, member := b.below["."]
		r.out.Close(mark, member)
	}
	clear(r.branches[base:])
	r.branches = r.branches[:base]
	return true
}

// Tree returns what decoding the set's FieldsV1 gives, or false.
func (s Set) Tree() (map[string]any, bool) {
	w := treeWriter{names: make([]byte, 0, len(s))}
	tree := w.level(s, false, 0)
	return tree, !w.declines && utf8.Valid(w.names) && dialect.Current.CheckCleaned(w.names) == nil
}

type treeWriter struct {
	names    []byte // only grows, so the names that point into it stay valid
	declines bool
}

func (w *treeWriter) level(s Set, member bool, depth int) map[string]any {
	if w.declines = w.declines || depth > deepestTree; s == "" || w.declines {
		return map[string]any{}
	}
	size := 0
	for c := s.Entries(); c.Next(); {
		size++
	}
	if member {
		size++
	}
	tree := make(map[string]any, size)
	if member {
		tree["."] = map[string]any{}
	}
	for c := s.Entries(); c.Next(); {
		start := len(w.names)
		var err error
		w.names, err = c.BelowLabel().AppendName(w.names)
		w.declines = w.declines || err != nil
		name := jsonwire.View(w.names[start:])
		tree[name] = w.level(c.Below, c.Member, depth+1)
	}
	return tree
}
