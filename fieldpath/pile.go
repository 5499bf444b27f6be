package fieldpath

import (
	"slices"
	"sync/atomic"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// A pile is a union that is worked out when it is first read whole. A union copies both
// operands, so adding many small sets to a large one would take quadratic time.
type pile struct {
	// pieces are in the order of the operands. They halve in size towards either
	// end, so there are few, and no path is copied often.
	pieces []packed.Set
	whole  atomic.Pointer[packed.Set]
}

// A union waits if one operand has this many bytes, and this many times those of the other.
const smallestPile, pileRatio = 8 << 10, 16

func (p *pile) joined() packed.Set {
	if p.whole.Load() == nil {
		whole := joinPieces(p.pieces)
		p.whole.CompareAndSwap(nil, &whole)
	}
	return *p.whole.Load()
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

// waitingPieces returns those of a pile that nobody has read whole or written to.
func (s *Set) waitingPieces() []packed.Set {
	if s.isZero() || !s.isIntact() {
		return nil
	}
	if p := s.Members.level.pile; p != nil && p.whole.Load() == nil {
		return p.pieces
	}
	return nil
}

// asPieces returns the content of s, and its bytes. One piece goes in room.
func (s *Set) asPieces(room *[1]packed.Set) (pieces []packed.Set, size int) {
	if pieces = s.waitingPieces(); pieces == nil {
		room[0], pieces = s.pack(), room[:]
	}
	for _, piece := range pieces {
		size += len(piece)
	}
	return pieces, size
}

// Union returns the paths that are in either set.
func (s *Set) Union(s2 *Set) *Set {
	var room [2][1]packed.Set
	left, leftSize := s.asPieces(&room[0])
	right, rightSize := s2.asPieces(&room[1])
	larger, smaller := max(leftSize, rightSize), min(leftSize, rightSize)
	copiesNothing := smaller == 0 && len(left)+len(right) == 2
	if larger < smallestPile || larger < pileRatio*smaller || copiesNothing {
		return newSet(packed.Union(s.pack(), s2.pack()))
	}
	union := new(storedSet)
	if leftSize > rightSize {
		union.level.pile = &pile{pieces: appendPiece(left, joinPieces(right))}
	} else {
		union.level.pile = &pile{pieces: prependPiece(joinPieces(left), right)}
	}
	return union.hold("")
}

func appendPiece(pieces []packed.Set, added packed.Set) []packed.Set {
	for len(pieces) > 0 && len(pieces[len(pieces)-1]) <= 2*len(added) {
		pieces, added = pieces[:len(pieces)-1], packed.Union(pieces[len(pieces)-1], added)
	}
	return slices.Concat(pieces, []packed.Set{added})
}

func prependPiece(added packed.Set, pieces []packed.Set) []packed.Set {
	for len(pieces) > 0 && len(pieces[0]) <= 2*len(added) {
		pieces, added = pieces[1:], packed.Union(added, pieces[0])
	}
	return slices.Concat([]packed.Set{added}, pieces)
}
