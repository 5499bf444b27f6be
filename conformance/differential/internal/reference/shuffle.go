package reference

import (
	"maps"
	"math/rand/v2"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fieldmerge/fieldmerge/internal/fixture"
)

// NewShuffling is New, but fills the map of managers in a new order for each request.
// Go starts a small map at a random place and then keeps its order, so that asking
// again would show only some of the answers that the reference can give.
func NewShuffling(setup fixture.Setup) (fixture.Store, error) {
	s, err := New(setup)
	if err != nil {
		return nil, err
	}
	return shuffling{s.(store)}, nil
}

type shuffling struct{ store }

func (s shuffling) Do(request fixture.Request) (fixture.Store, fixture.Outcome) {
	names, managers := slices.Collect(maps.Keys(s.managers)), fieldpath.ManagedFields{}
	for _, i := range rand.Perm(len(names)) {
		managers[names[i]] = s.managers[names[i]]
	}
	s.managers = managers
	next, outcome := s.store.Do(request)
	return shuffling{next.(store)}, outcome
}
