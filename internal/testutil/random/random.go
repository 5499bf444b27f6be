// Package random makes schemas, objects, sets and multi-manager histories for
// tests. Names and values come from small pools, so that managers meet.
//
// It stays clear of the places where the engine differs from the reference on
// purpose: a map never has a key that its parent has too, numbers above 2^53
// are mixed only while equality stays transitive, and a map inside a list key
// has at most one entry.
package random

import (
	"iter"
	"math/rand/v2"
)

// Generator makes data that depends only on its seed.
type Generator struct {
	source *rand.Rand
	// Wide makes some maps and lists of dozens of entries.
	Wide bool
	// Respelt makes scalars that the dialects spell differently common.
	Respelt bool
	// bigNumbers, around 2^53, are among the numbers if set.
	bigNumbers []any
}

// Seeded returns a generator.
func Seeded(seed uint64) *Generator {
	g := &Generator{source: rand.New(rand.NewPCG(seed, 0))}
	g.Wide = g.OneIn(8)
	if g.OneIn(6) {
		// No two of these round to one float.
		g.bigNumbers = []any{int64(1<<53 - 1), int64(1<<53 + 1), int64(1<<53 + 3), int64(-1<<53 - 1), float64(1<<53 + 8)}
	}
	return g
}

// Seeds yields the seeds from 1 to count, each with its generator.
func Seeds(count uint64) iter.Seq2[uint64, *Generator] {
	return func(yield func(uint64, *Generator) bool) {
		for i := range count {
			if !yield(i+1, Seeded(i+1)) {
				return
			}
		}
	}
}

// IntN returns a number in [0, n).
func (g *Generator) IntN(n int) int { return g.source.IntN(n) }

// OneIn is true once in n calls.
func (g *Generator) OneIn(n int) bool { return g.IntN(n) == n-1 }

// Pick returns one of the choices.
func Pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// Shuffle reorders a list in place.
func Shuffle[T any](g *Generator, list []T) {
	for i := range list {
		j := i + g.IntN(len(list)-i)
		list[i], list[j] = list[j], list[i]
	}
}
