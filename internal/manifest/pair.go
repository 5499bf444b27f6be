package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/words"
)

// Pair is a manifest and its live object. Either may be nil.
type Pair struct{ Manifest, Live *Object }

// ID is that of the live object, which has the namespace that a manifest may lack.
func (p Pair) ID() ID { return cmp.Or(p.Live, p.Manifest).ID() }

// SameKind is the usual test of whether two objects of one name may be a pair.
func SameKind(manifest, live *Object) bool {
	return manifest.ID().Kind == live.ID().Kind && manifest.ID().Group == live.ID().Group
}

// PairUp is the one rule by which manifests find their live objects. Two are a
// pair if they fit, and have the same name and namespace. Among the rest, one
// without a namespace takes the other of its name, and it is an error if there
// are several.
//
// The pairs come in the order of the manifests. The live objects that are left
// over follow them.
func PairUp(manifests, live []*Object, fits func(manifest, live *Object) bool) ([]Pair, error) {
	p := pairing{manifests: manifests, fits: fits, liveOf: map[*Object]*Object{}, manifestOf: map[*Object]*Object{}}
	liveByName, manifestsByName := indexByName(live), indexByName(manifests)
	for _, m := range manifests {
		if err := p.pairManifest(m, liveByName.in(m.ID().Namespace, m.ID().Name)); err != nil {
			return nil, err
		}
	}
	for _, m := range manifests {
		if id := m.ID(); p.liveOf[m] == nil && id.Namespace == "" && id.Name != "" {
			if err := p.pairManifest(m, liveByName.anywhere[id.Name]); err != nil {
				return nil, err
			}
		}
	}
	var leftOver []Pair
	for _, l := range live {
		if id := l.ID(); p.manifestOf[l] == nil && id.Namespace == "" && id.Name != "" {
			if err := p.pairLive(l, manifestsByName.anywhere[id.Name]); err != nil {
				return nil, err
			}
		}
		if p.manifestOf[l] == nil {
			leftOver = append(leftOver, Pair{Live: l})
		}
	}
	pairs := make([]Pair, len(manifests))
	for i, m := range manifests {
		pairs[i] = Pair{Manifest: m, Live: p.liveOf[m]}
	}
	return append(pairs, leftOver...), nil
}

type pairing struct {
	manifests          []*Object
	fits               func(manifest, live *Object) bool
	liveOf, manifestOf map[*Object]*Object
}

func (p pairing) pairManifest(m *Object, namesakes []*Object) error {
	candidates := slices.DeleteFunc(slices.Clone(namesakes), func(l *Object) bool {
		// Objects that have only a generateName pair in their order.
		return !p.fits(m, l) || m.ID().Name == "" && p.manifestOf[l] != nil
	})
	switch {
	case len(candidates) == 0:
		return nil
	case len(candidates) > 1 && m.ID().Name != "":
		return ambiguous(m, candidates)
	case p.manifestOf[candidates[0]] != nil:
		both := slices.DeleteFunc(slices.Clone(p.manifests), func(o *Object) bool { return o != m && o != p.manifestOf[candidates[0]] })
		return givenTwice(both[1], candidates[0].ID(), both[0].Source)
	}
	p.liveOf[m], p.manifestOf[candidates[0]] = candidates[0], m
	return nil
}

func (p pairing) pairLive(l *Object, namesakes []*Object) error {
	candidates := slices.DeleteFunc(slices.Clone(namesakes), func(m *Object) bool { return !p.fits(m, l) || p.liveOf[m] != nil })
	if len(candidates) > 1 {
		return ambiguous(l, candidates)
	}
	for _, m := range candidates {
		p.liveOf[m], p.manifestOf[l] = l, m
	}
	return nil
}

func ambiguous(o *Object, candidates []*Object) error {
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = candidate.ID().String()
	}
	if o.ID().Namespace == "" {
		return o.Errorf(nil, "%s has no namespace, and fits %s; choose one with -n", o.ID(), words.Some(names, 5))
	}
	return o.Errorf(nil, "%s fits %s; give only one of them", o.ID(), words.Some(names, 5))
}

// nameIndex holds objects of any kind.
type nameIndex struct {
	anywhere    map[string][]*Object
	byNamespace map[ID][]*Object
}

func indexByName(objects []*Object) nameIndex {
	x := nameIndex{map[string][]*Object{}, map[ID][]*Object{}}
	for _, o := range objects {
		id := ID{Namespace: o.ID().Namespace, Name: o.ID().Name}
		x.anywhere[id.Name], x.byNamespace[id] = append(x.anywhere[id.Name], o), append(x.byNamespace[id], o)
	}
	return x
}

func (x nameIndex) in(namespace, name string) []*Object {
	return x.byNamespace[ID{Namespace: namespace, Name: name}]
}

// NearMisses returns, for manifests without a live object, the left-over object
// that each was probably meant to find: one of its name in another namespace or
// group, or with its kind in another letter case.
func NearMisses(pairs []Pair) (misses []Pair) {
	similar := func(o *Object) ID { return ID{Kind: strings.ToLower(o.ID().Kind), Name: o.ID().Name} }
	leftOver := map[ID]*Object{}
	for _, p := range slices.Backward(pairs) {
		if p.Manifest == nil {
			leftOver[similar(p.Live)] = p.Live
		}
	}
	for _, p := range pairs {
		if p.Live == nil && leftOver[similar(p.Manifest)] != nil {
			misses = append(misses, Pair{Manifest: p.Manifest, Live: leftOver[similar(p.Manifest)]})
		}
	}
	return misses
}
