package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/openapi"
)

// ForgetOptions say which claims to drop. At least one of Managers, APIVersion
// and Damaged must be set.
type ForgetOptions struct {
	// Managers lose their claims, of every operation and subresource.
	Managers []string
	// APIVersion, if set, keeps the change to the entries of that version: those
	// of Managers or, if there are none, all.
	APIVersion string
	// Patterns, if any, keep the change to the paths that they cover.
	Patterns []Pattern
	// Damaged drops the entries that cannot be read. Without it they are an error.
	Damaged bool
	// Catalog may be nil. See [Owners].
	Catalog *openapi.Catalog
}

// Forget drops claims and keeps the values. A field that loses its last owner
// stays until somebody adopts it or deletes it.
func Forget(obj map[string]any, options ForgetOptions) (*Edit, error) {
	if len(options.Managers) == 0 && options.APIVersion == "" && !options.Damaged {
		return nil, &OptionsError{"nothing to forget: name a manager, an API version or the damaged entries"}
	}
	before := Owners(obj, options.Catalog)
	if len(before.Damaged) > 0 && !options.Damaged {
		return nil, errDamaged(before.Damaged)
	}
	edit, selection := &Edit{}, before.selection(options.Patterns)
	entries := slices.Clone(before.Entries)
	for i := range entries {
		if owner := &before.Entries[i]; options.selects(owner) {
			paths, err := selection.narrowed(owner)
			if err != nil {
				return nil, err
			}
			entries[i] = edit.take(owner, paths)
		}
	}
	if len(edit.Claims) == 0 && len(before.Damaged) == 0 {
		return edit, nil
	}
	for _, damage := range before.Damaged {
		edit.warnf("dropping %v", damage)
	}
	if err := edit.store(obj, entries, before); err != nil {
		return nil, err
	}
	var unowned pathList
	listUnowned(before.Root, Owners(edit.Object, options.Catalog).Root, &unowned)
	edit.Unowned = unowned.paths
	return edit, nil
}

func (o ForgetOptions) selects(entry *Entry) bool {
	if o.APIVersion != "" {
		return entry.APIVersion == o.APIVersion && (len(o.Managers) == 0 || slices.Contains(o.Managers, entry.Manager))
	}
	return slices.Contains(o.Managers, entry.Manager)
}

// listUnowned walks two trees of one value, which therefore have one shape.
func listUnowned(before, after *Field, unowned *pathList) {
	if len(before.Owners) > 0 && len(after.Owners) == 0 {
		unowned.add(before.Path())
	}
	if !before.Atomic {
		for i, child := range before.Children {
			listUnowned(child, after.Children[i], unowned)
		}
	}
}
