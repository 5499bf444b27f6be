// Package migrate rewrites the paths of a managedFields entry for another
// schema, so that its manager goes on owning the same values.
package migrate

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Route is the way from the schema of an entry's paths into the adopted one.
type Route struct {
	// Types are those of the whole object.
	Types
	// GuessKeys says that the old schema is not at hand, and From is only To again.
	// A path that names no item then shows the keys that its list had.
	GuessKeys bool
	// Prunes says that the server drops the fields that To does not declare.
	Prunes bool
	// MovedTo is the API version of To, if the entry's own version is gone.
	MovedTo string
	// Converted says that code we cannot run lies between the object at hand and
	// one end of the route, so the two may differ in shape.
	Converted bool
}

// Entry is what a rewrite needs to know of an entry.
type Entry struct {
	APIVersion string
	Applied    bool
	Fields     *fieldpath.Set
}

// Result is a rewritten entry.
type Result struct {
	Fields *fieldpath.Set
	Notes  []Note
	// Collapsed lists the values that become atomic and that the entry had a part of.
	Collapsed []Collapse
}

// Note is something that a rewrite did to one path, or could not do.
type Note struct {
	Kind NoteKind
	// Path is in the terms of the old schema.
	Path, Message string
}

// NoteKind says what a [Note] is about.
type NoteKind int

// The kinds of note. The first three tell what was mended.
const (
	Orphaned           NoteKind = iota // the path named nothing, and now names its value
	Undeclared                         // the field is gone, and so is its path
	InsideUnowned                      // the value was atomic, and its parts are now owned
	Ambiguous                          // the path stays, as it could mean several things
	NoLiveItem                         // the path stays, as no item shows its new name
	ManifestMustChange                 // the applier's manifest no longer fits
	KeyUnowned                         // the updater's item rests on a key that others own
)

// Rewrite puts an entry's paths into the terms of the adopted schema. Paths that
// are in those terms already stay, so it can be run at any time. all is the
// union of the object's entries.
func (r Route) Rewrite(obj map[string]any, entry Entry, all *fieldpath.Set) Result {
	w := rewriter{Route: r, entry: entry}
	root := w.fields(node{Types: r.Types, value: obj, own: cursor.Owned{Inside: entry.Fields}, all: cursor.Owned{Inside: all}})
	w.result.Fields = root.Inside
	if root.Inside == nil {
		w.result.Fields = &fieldpath.Set{}
	}
	return w.result
}

type rewriter struct {
	Route
	entry  Entry
	path   Path
	result Result
}

// node is one value of the object, with its types and owners.
type node struct {
	Types
	// value is nil if absent is set.
	value  any
	absent bool
	// own is what the entry holds of it, and all what the entries hold together.
	own, all cursor.Owned
	// declared says that the value is a declared field of a struct.
	declared bool
}

func (w *rewriter) note(kind NoteKind, format string, args ...any) {
	w.result.Notes = append(w.result.Notes, Note{Kind: kind, Path: w.path.Old(), Message: fmt.Sprintf(format, args...)})
}

// keepConverted refuses to guess what a conversion makes of a path.
func (w *rewriter) keepConverted(n node) cursor.Owned {
	advice := "give the object at " + w.entry.APIVersion
	if w.MovedTo != "" {
		advice = "have the manager write at " + w.MovedTo
	}
	w.note(Ambiguous, "the versions are converted by code, which may put this value elsewhere; %s", advice)
	return n.own
}

func (w *rewriter) visit(n node) cursor.Owned {
	switch {
	case w.Converted && w.MovedTo != "" && (n.absent || !n.To.Known() || !n.To.Fits(n.value)):
		return w.keepConverted(n)
	case !n.From.Known():
		return n.own
	case !n.To.Known():
		w.note(Undeclared, "the field is not declared, so the path names nothing")
		if w.entry.Applied {
			w.note(ManifestMustChange, "the manifest must drop this field")
		}
		return cursor.Owned{}
	}
	shapes := n.From.Shapes() & n.To.Shapes()
	if n.value != nil {
		shapes &= object.ShapeOf(n.value)
	}
	switch {
	case shapes&object.MapShape != 0:
		return w.container(n, n.From.AtomicMap(), n.To.AtomicMap(), w.fields)
	case shapes&object.ListShape != 0:
		return w.container(n, !n.From.Associative(), !n.To.Associative(), w.items)
	}
	return n.own
}

func (w *rewriter) container(n node, wasAtomic, isAtomic bool, children func(node) cursor.Owned) cursor.Owned {
	switch {
	case isAtomic && !wasAtomic:
		return w.collapse(n)
	case wasAtomic && !isAtomic && n.own.Inside == nil:
		return w.expand(n)
	case wasAtomic || n.own.Inside == nil:
		return n.own
	}
	return children(n)
}

func (w *rewriter) fields(n node) cursor.Owned {
	fields, _ := n.value.(map[string]any)
	rewritten := cursor.Owned{Itself: n.own.Itself}
	for element, child := range n.own.Children() {
		if element.FieldName != nil {
			name := *element.FieldName
			v, present := fields[name]
			w.path.Push(FieldStep(name))
			child = w.visit(node{Types: n.Field(name), value: v, absent: !present, own: child, all: n.all.At(element), declared: n.To.Declares(name)})
			w.path.Pop()
		}
		rewritten.Add(element, child)
	}
	return rewritten
}
