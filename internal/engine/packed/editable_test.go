package packed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

func randomLabel(r *rand.Rand, choices int) Label {
	switch n := r.IntN(choices); r.IntN(8) {
	case 0:
		return Label{ValueLabel, string(AppendValue(nil, datum.Of(int64(n))))}
	case 1:
		return Label{ValueLabel, string(AppendValue(nil, datum.Of(float64(n))))}
	case 2:
		return Field(strings.Repeat("x", []int{0, 127, 128, 300}[n%4]))
	default:
		return Field(fmt.Sprint(n))
	}
}

func countMembers(s Set) (count int) {
	for c := s.Entries(); c.Next(); count += countMembers(c.Below) {
		if c.Member {
			count++
		}
	}
	return count
}

func TestInsertingInPlaceAgreesWithItsDefinition(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		var edited Editable
		var want Set
		for range 150 {
			path := make([]Label, 1+r.IntN(3))
			for depth := range path {
				path[depth] = randomLabel(r, []int{2, 40}[(int(seed)+depth)%2])
			}
			before, kept, edition := want, want, edited.Edition()
			switch r.IntN(10) {
			case 0:
				kept = edited.Set()
			case 1:
				kept = edited.Set()
				edited = EditableOf(kept)
			}
			edited.Insert(path)
			switch want = with(want, path); {
			case edited.Peek() != want:
				t.Fatalf("seed %d: inserting %v into %q gives\n%q, want\n%q", seed, path, before, edited, want)
			case want.Size() != countMembers(want):
				t.Fatalf("seed %d: %q has %d members, and says %d", seed, want, countMembers(want), want.Size())
			case kept != before:
				t.Fatalf("seed %d: inserting %v changed a set that was kept", seed, path)
			case want != before && edited.Edition() == edition:
				t.Fatalf("seed %d: inserting %v made no new edition", seed, path)
			}
		}
	}
}
