package merge

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
	"github.com/fieldmerge/fieldmerge/typed"
)

// changes are the tracked paths that a request touches, in one version.
type changes struct {
	written packed.Set // modified or added
	removed packed.Set
}

func (r *request) trackedChanges(all walk.Changes, version fieldpath.APIVersion) changes {
	return changes{
		written: packed.Union(r.tracked(all.Modified, version), r.tracked(all.Added, version)),
		removed: r.tracked(all.Removed, version),
	}
}

func (r *request) changesAt(version fieldpath.APIVersion, before, after *typed.TypedValue) (changes, error) {
	if haveSameType(before, after) {
		if all, problems := walk.Compare(walk.ObjectOf(before), walk.ObjectOf(after)); len(problems) == 0 {
			return r.trackedChanges(all, version), nil
		}
	}
	_, err := before.Compare(after)
	return changes{}, flattened(err, "failed to compare objects")
}

// settle takes from the other managers what the new object changes. What it
// writes is a conflict unless forced; what it removes never is.
func (r *request) settle(after *typed.TypedValue, atRequestVersion changes, force bool) error {
	var conflicts fieldpath.ManagedFields
	var current changes
	missing := false
	for i := range r.others {
		o := &r.others[i]
		if o.version == r.version {
			current, missing = atRequestVersion, false
		} else if i == 0 || o.version != r.others[i-1].version {
			converted, err := r.convert(after, o.version)
			if err != nil {
				return flattened(err, "failed to convert new object")
			}
			missing = converted == nil
			if !missing {
				if current, err = r.changesAt(o.version, o.live, converted); err != nil {
					return err
				}
			}
		}
		if missing {
			o.set = ""
			continue
		}
		taken := packed.Intersection(o.set, current.written)
		if taken != "" && !force {
			if conflicts == nil {
				conflicts = fieldpath.ManagedFields{}
			}
			conflicts[o.name] = fieldpath.NewVersionedSet(unpack(taken), o.version, false)
		}
		o.set = packed.Difference(packed.Difference(o.set, taken), packed.Intersection(o.set, current.removed))
	}
	if conflicts != nil {
		return listConflicts(conflicts)
	}
	return nil
}
