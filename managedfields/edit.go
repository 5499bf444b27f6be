package managedfields

import (
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Edit is the outcome of [Transfer] or [Forget]. Only managedFields change;
// [Patch] carries the change to a server.
type Edit struct {
	// Object is a changed copy of the object, or nil if there was nothing to do.
	Object map[string]any
	// Claims are what was moved or dropped, with the former owner, which is nil
	// for an adopted field.
	Claims []Claim
	// Unowned are the fields that Forget left without an owner.
	Unowned []fieldpath.Path
	// Deleted is what the next apply of [TransferOptions.Manifest] would delete.
	Deleted []Difference
	// Warnings tell what the caller should know before storing Object.
	Warnings []string
}

func (e *Edit) warnf(format string, args ...any) {
	e.Warnings = append(e.Warnings, fmt.Sprintf(format, args...))
}

func (e *Edit) claim(owner *Entry, paths *fieldpath.Set) {
	var list pathList
	paths.Iterate(list.add)
	for _, path := range list.paths {
		e.Claims = append(e.Claims, Claim{Owner: owner, Path: path})
	}
}

// pathList copies paths. One that extends the previous one shares its elements,
// or the paths into a deeply nested object would take gigabytes.
type pathList struct {
	paths []fieldpath.Path
	last  fieldpath.Path
}

func (l *pathList) add(path fieldpath.Path) {
	if len(l.last) > len(path) || !l.last.Equals(path[:len(l.last)]) {
		l.last = nil
	}
	l.last = append(l.last, path[len(l.last):]...)
	l.paths = append(l.paths, slices.Clip(l.last))
}

// take records that owner gives up paths, and returns what is left of the entry.
func (e *Edit) take(owner *Entry, paths *fieldpath.Set) Entry {
	e.claim(owner, paths)
	rest := *owner
	rest.Fields = owner.Fields.Difference(paths)
	return rest
}

// store sets Object to object with the given entries.
func (e *Edit) store(object map[string]any, entries []Entry, catalog *openapi.Catalog) (err error) {
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Fields.Empty() })
	for _, entry := range entries {
		if removed, fatal := isRemovedVersion(object, entry.APIVersion, catalog); removed && fatal {
			e.warnf("%q still has an entry at %s, which the schema lacks: if that version is gone, the server answers this change by erasing all managedFields",
				entry.Manager, entry.APIVersion)
		}
	}
	if len(entries) == 0 {
		e.warnf("the last entry goes, which turns tracking off: updates record no owners until the next apply, and that gives every field to before-first-apply")
	}
	SortEntries(entries)
	e.Object, err = WithEntries(object, entries)
	return err
}

// isRemovedVersion reports whether the catalog has the object's kind but not at
// apiVersion. That is fatal to a custom resource, while for a built-in kind the
// server just drops the entry.
func isRemovedVersion(object map[string]any, apiVersion string, catalog *openapi.Catalog) (removed, fatal bool) {
	current, kindName := tree.String(object, "apiVersion"), tree.String(object, "kind")
	if apiVersion == current {
		return false, false
	}
	kind, err := catalog.Lookup(current, kindName)
	if err != nil {
		return false, false
	}
	_, err = catalog.Lookup(apiVersion, kindName)
	return err != nil, kind.Custom
}

// errDamaged refuses an edit: a server ignores a list with a damaged entry, and
// to drop the entry unasked would lose it.
func errDamaged(damaged EntryErrors) error {
	return fmt.Errorf("forget the damaged entries first: %w", damaged)
}

// narrowed returns the owner's paths that the patterns cover.
func (o *Ownership) narrowed(owner *Entry, patterns []Pattern) (*fieldpath.Set, error) {
	if len(patterns) == 0 {
		return owner.Fields, nil
	}
	var covered pathList
	for _, field := range o.Select(Query{Patterns: patterns}) {
		switch {
		case !slices.Contains(field.Owners, owner):
		case field.within != nil:
			return nil, errPartOfAtomic(field)
		default:
			covered.add(field.Path()) // the pattern may name an item by its index
		}
	}
	owner.Fields.Iterate(func(path fieldpath.Path) {
		if coversAny(patterns, path) {
			covered.add(path)
		}
	})
	return owner.Fields.Intersection(fieldpath.NewSet(covered.paths...)), nil
}

func errPartOfAtomic(field *Field) error {
	return fmt.Errorf("%s has no owner of its own: it is part of %s, which is owned as a whole",
		fieldpath.FormatPath(field.Path()), fieldpath.FormatPath(field.within.Path()))
}
