package merge

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
	"github.com/fieldmerge/fieldmerge/typed"
)

// retireAndMerge is the corrected mode. It prunes first and merges last, so the
// result holds all of the configuration, and a repeat finds nothing to do.
func (r *request) retireAndMerge(a *application) (outcome, error) {
	base := r.live
	if a.suspects != "" {
		var err error
		if base, err = r.retire(a); err != nil {
			return outcome{}, flattened(err, "failed to prune fields")
		}
	}
	merged, err := r.merge(a, base)
	if err != nil {
		return outcome{}, err
	}
	// What a converter returns has not been validated.
	sound := a.sound && (base == r.live || r.last.live == r.live)
	return outcome{object: typeLike(r.live, merged.Data), sound: sound, differs: sound && base == r.live && !a.survey.Unchanged}, nil
}

// retire returns the live object without what the caller has given up. It works
// in the version of the caller's last set.
func (r *request) retire(a *application) (*typed.TypedValue, error) {
	owned := r.ownedAt(r.last.version)
	if r.last.version != r.version || !r.othersShareVersion() {
		merged, err := r.merge(a, r.live)
		if err != nil {
			return nil, err
		}
		for _, version := range r.versions() {
			if version == r.last.version {
				continue
			}
			translated, err := r.translate(typeLike(r.live, merged.Data), version)
			if err != nil {
				return nil, flattened(err, "failed to convert the fields owned at version %v", version)
			}
			owned = packed.Union(owned, translated)
		}
	}
	live := walk.ObjectOf(r.last.live)
	retired, changed := walk.Retire(live.Node, live.Type, walk.Claims{Last: r.last.set, Suspects: a.suspects, Owned: owned})
	if !changed {
		return r.live, nil
	}
	return r.mustConvert(typeLike(r.last.live, retired), r.version)
}

// typeNames are kept in every partial object, since a converter needs them.
var typeNames = link.Pack(fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind")))

// translate returns what is owned at a version as paths of the caller's last
// version. It converts the owned part of the object, and trades the paths that
// vanish for those that appear; so where conversion moves nothing, nothing changes.
func (r *request) translate(merged *typed.TypedValue, version fieldpath.APIVersion) (packed.Set, error) {
	here, err := r.convert(merged, version)
	if here == nil {
		return "", err
	}
	present, err := here.ToFieldSet()
	if err != nil {
		return "", err
	}
	owned := r.ownedAt(version)
	selected := packed.Intersection(packed.Union(owned, typeNames), link.Pack(present))
	part := here.ExtractItems(unpack(selected), typed.WithAppendKeyFields())
	converted, err := r.convert(part, r.last.version)
	if converted == nil || converted == part {
		return owned, err
	}
	before, err := part.ToFieldSet()
	if err != nil {
		return "", err
	}
	after, err := converted.ToFieldSet()
	if err != nil {
		return "", err
	}
	return link.Pack(unpack(owned).Difference(before.Difference(after)).Union(after.Difference(before))), nil
}
