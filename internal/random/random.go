// Package random makes schemas, objects, sets and multi-manager histories for
// tests. Names and values come from small pools, so that managers meet.
//
// It stays clear of the places where the engine differs from the reference on
// purpose: a map never has a key that its parent has too, numbers above 2^53
// are mixed only while equality stays transitive, and a map inside a list key
// has at most one entry.
package random

import (
	"math/rand/v2"
)

// Source is a stream of choices. Zero is always the simplest choice, so a
// source that shrinks its stream shrinks what is made from it.
type Source interface {
	// IntN returns a number in [0, n).
	IntN(n int) int
}

// Generator makes data from a Source.
type Generator struct {
	source Source
	// Wide makes some maps and lists of dozens of entries.
	Wide bool
	// bigNumbers, around 2^53, are among the numbers if set.
	bigNumbers []any
}

// New returns a generator that draws from source.
func New(source Source) *Generator {
	g := &Generator{source: source}
	g.Wide = g.OneIn(8)
	if g.OneIn(6) {
		// No two of these round to one float.
		g.bigNumbers = []any{int64(1<<53 - 1), int64(1<<53 + 1), int64(1<<53 + 3), int64(-1<<53 - 1), float64(1<<53 + 8)}
	}
	return g
}

// Seeded returns a generator whose output depends only on the seed.
func Seeded(seed uint64) *Generator { return New(rand.New(rand.NewPCG(seed, 0))) }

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
