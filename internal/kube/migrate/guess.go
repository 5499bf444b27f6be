package migrate

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
)

// keyGuesser stands in for the old schema of one list. The paths that name no
// item now show which keys it had.
type keyGuesser struct {
	list    node
	prunes  bool
	present *itemIndex

	staleKeys []string
	indexes   map[string]*itemIndex
}

func (g *keyGuesser) isStale(element fieldpath.PathElement) bool {
	return element.Key != nil && g.present.byName.Get(element) == nil
}

// indexFor first tries the keys of all stale paths together, since each path
// leaves out the optional keys that its item lacks. If the keys have changed more
// than once, that finds nothing, and the element's own keys are tried.
func (g *keyGuesser) indexFor(element fieldpath.PathElement) *itemIndex {
	if !g.isStale(element) {
		return g.present
	}
	if g.indexes == nil {
		g.indexes = map[string]*itemIndex{}
		for other := range g.list.all.Children() {
			if g.isStale(other) {
				g.staleKeys = append(g.staleKeys, cursor.KeyNames(other)...)
			}
		}
		g.staleKeys = slices.Compact(slices.Sorted(slices.Values(g.staleKeys)))
	}
	if index := g.keyedBy(g.staleKeys); len(index.meanings(element, g.list.all)) > 0 {
		return index
	}
	return g.keyedBy(cursor.KeyNames(element))
}

func (g *keyGuesser) keyedBy(keys []string) *itemIndex {
	name := strings.Join(keys, "\x00")
	if g.indexes[name] == nil {
		values, _ := g.list.value.([]any)
		g.indexes[name] = indexItems(values, Types{From: g.list.To.KeyedBy(keys), To: g.list.To}, g.prunes)
	}
	return g.indexes[name]
}
