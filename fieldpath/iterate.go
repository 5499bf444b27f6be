package fieldpath

import (
	"iter"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
)

// All yields the members. At each level it yields those that end there, in
// order, before any that go on: .b comes before .a.x. To keep a path, copy it.
func (s *Set) All() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		content := s.pack()
		if content.IsEmpty() {
			return
		}
		var it pathIterator
		it.copies.Expect(2 * content.Size())
		it.maker.names.Expect(2 * content.Size())
		it.maker.texts.Expect(len(content) / 2)
		it.level(content, yield)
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

type branch struct {
	element PathElement
	below   packed.Set
}

type pathIterator struct {
	maker  elementMaker
	copies scratch.Slab[PathElement]
	prefix Path
}

func (it *pathIterator) level(content packed.Set, yield func(Path) bool) bool {
	branches, entries := make([]branch, 0, 4), content.Entries()
	for entries.Next() {
		if !entries.Member && entries.Below == "" {
			continue
		}
		element := it.maker.element(entries.Label)
		if entries.Member && !yield(it.path(element)) {
			return false
		}
		if entries.Below == "" {
			continue
		}
		if label := entries.BelowLabel(); label != entries.Label {
			element = it.maker.element(label)
		}
		branches = append(branches, branch{element, entries.Below})
	}
	for i := range branches {
		it.prefix = append(it.prefix, branches[i].element)
		if !it.level(branches[i].below, yield) {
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
	path := it.copies.Take(length)
	copy(path, it.prefix)
	path[length-1] = last
	return path
}
