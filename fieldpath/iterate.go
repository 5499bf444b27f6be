package fieldpath

import (
	"iter"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
)

// All yields the members. At each level it yields those that end there, in
// order, before any that go on: .b comes before .a.x. To keep a path, copy it.
func (s *Set) All() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		var it pathIterator
		it.level(s.pack(), yield)
	}
}

// Iterate calls f for each member, in the order of All.
func (s *Set) Iterate(f func(Path)) {
	for path := range s.All() {
		f(path)
	}
}

// String returns the members in the order of All, one on a line.
func (s *Set) String() string {
	var lines []string
	s.Iterate(func(p Path) { lines = append(lines, p.String()) })
	return strings.Join(lines, "\n")
}

// Kubernetes keeps paths without copying them, so a path is never overwritten.
// Past this length, copies of a deep tree's paths would take quadratic memory.
const longestCopiedPath = 64

type pathIterator struct {
	maker  elementMaker
	copies slab[PathElement]
	prefix Path
}

func (it *pathIterator) level(content packed.Set, yield func(Path) bool) bool {
	entries := content.Entries()
	for entries.Next() {
		if entries.Member && !yield(it.path(it.maker.element(entries.Label))) {
			return false
		}
	}
	for entries = content.Entries(); entries.Next(); {
		if entries.Below == "" {
			continue
		}
		it.prefix = append(it.prefix, it.maker.element(entries.BelowLabel()))
		if !it.level(entries.Below, yield) {
			return false
		}
		it.prefix = it.prefix[:len(it.prefix)-1]
	}
	return true
}

func (it *pathIterator) path(last PathElement) Path {
	length := len(it.prefix) + 1
	if length > longestCopiedPath {
		path := append(it.prefix, last) //nolint:gocritic // The prefix keeps the grown array.
		it.prefix = path[:length-1]
		return path[:length:length]
	}
	path := it.copies.take(length)
	copy(path, it.prefix)
	path[length-1] = last
	return path
}
