package fieldpath

import (
	"cmp"
	"slices"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A pile is a union that is worked out at its first read. A union copies both
// operands, so adding many small sets to a large one would take quadratic time.
type pile struct {
	// pieces are in the order of the operands. They halve in size towards either
	// end, so there are few, and no path is copied often.
	pieces []packed.Set
	size   int

	once  sync.Once
	whole packed.Set
}

// A union waits if one operand has this many bytes, and this many times those of the other.
const smallestPile, pileRatio = 8 << 10, 16

func (p *pile) joined() packed.Set {
	p.once.Do(func() { p.whole = joinPieces(p.pieces) })
	return p.whole
}

// joinPieces works from both ends towards the largest piece, which it so copies only twice.
func joinPieces(pieces []packed.Set) packed.Set {
	var before, after packed.Set
	for len(pieces) > 0 {
		if last := len(pieces) - 1; len(pieces[0]) < len(pieces[last]) {
			before, pieces = packed.Union(before, pieces[0]), pieces[1:]
		} else {
			after, pieces = packed.Union(pieces[last], after), pieces[:last]
		}
	}
	return packed.Union(before, after)
}

// pileOf returns the pile that s is, if nothing was written to it since.
func pileOf(s *Set) *pile {
	if !s.isIntact() || s.isZero() {
		return nil
	}
	return s.Members.level.pile
}

func piecesOf(s *Set) []packed.Set {
	if p := pileOf(s); p != nil {
		return slices.Clone(p.pieces)
	}
	return []packed.Set{s.pack()}
}

// Union returns the paths that are in either set.
func (s *Set) Union(s2 *Set) *Set {
	left, right := s.roughSize(), s2.roughSize()
	larger, smaller := max(left, right), min(left, right)
	copiesNothing := smaller == 0 && cmp.Or(pileOf(s), pileOf(s2)) == nil
	if larger < smallestPile || larger < pileRatio*smaller || copiesNothing {
		return newSet(packed.Union(s.pack(), s2.pack()))
	}
	var pieces []packed.Set
	if left > right {
		added := s2.pack()
		for pieces = piecesOf(s); len(pieces) > 0 && len(pieces[len(pieces)-1]) <= 2*len(added); pieces = pieces[:len(pieces)-1] {
			added = packed.Union(pieces[len(pieces)-1], added)
		}
		pieces = append(pieces, added)
	} else {
		added := s.pack()
		for pieces = piecesOf(s2); len(pieces) > 0 && len(pieces[0]) <= 2*len(added); pieces = pieces[1:] {
			added = packed.Union(added, pieces[0])
		}
		pieces = slices.Insert(pieces, 0, added)
	}
	union := new(storedSet)
	union.level.pile = &pile{pieces: pieces}
	for _, piece := range pieces {
		union.level.pile.size += len(piece)
	}
	return union.hold("")
}
