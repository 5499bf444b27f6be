package packed

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// FinishUnsorted is Finish for entries that were written in any order. Sorting
// in one last pass moves each byte once, however deep it lies.
//
// Of entries with one label, any makes it a member, and the last that has
// something below supplies that.
func (b *Builder) FinishUnsorted() Set { return b.sortAndFinish(sorting{}) }

// FinishJoining is FinishUnsorted, but joins what lies below entries with one label.
func (b *Builder) FinishJoining() Set { return b.sortAndFinish(sorting{joins: true}) }

// sorting says how to treat what lies below the drafts.
type sorting struct{ joins, isSorted bool }

func (b *Builder) sortAndFinish(how sorting) Set {
	b.endLevel(0, b.members)
	b.buf, b.unsorted, b.count, b.members = slices.Grow(b.unsorted[:0], len(b.buf)), b.buf, 0, 0
	b.addDrafts(Set(jsonwire.View(b.unsorted)))
	b.addSorted(0, how)
	return b.Finish()
}

// UnionOf joins many sets at once, so that no path is copied more than once.
// Equal labels get the spelling of the first.
func UnionOf(sets []Set) Set {
	switch len(sets) {
	case 0:
		return ""
	case 1:
		return sets[0]
	case 2:
		return Union(sets[0], sets[1])
	}
	out := NewBuilder()
	for _, set := range sets {
		out.addDrafts(set)
	}
	out.addSorted(0, sorting{joins: true, isSorted: true})
	return out.Finish()
}

// A draft is an entry that waits to be sorted. Builder.drafts is a stack of them.
type draft struct {
	label   Label
	below   Set
	arrival int32
	member  bool
}

func (b *Builder) addDrafts(level Set) {
	_, offsets := level.split()
	if room := max(len(offsets)/4, maxUnindexed); cap(b.drafts)-len(b.drafts) < room {
		b.drafts = slices.Grow(b.drafts, len(b.drafts)+room)
	}
	c := level.Entries()
	for c.Next() {
		b.drafts = append(b.drafts, draft{c.Label, c.Below, int32(len(b.drafts)), c.Member})
	}
}

// addSorted writes and pops the drafts from base on.
func (b *Builder) addSorted(base int, how sorting) {
	end := len(b.drafts)
	slices.SortFunc(b.drafts[base:], func(x, y draft) int {
		if order := x.label.Compare(y.label); order != 0 {
			return order
		}
		return int(x.arrival - y.arrival)
	})
	for i := base; i < end; {
		entry, first, filled := Entry{Label: b.drafts[i].label}, i, 0
		for ; i < end && (i == first || b.drafts[i].label.Equal(entry.Label)); i++ {
			entry.Member = entry.Member || b.drafts[i].member
			if b.drafts[i].below != "" {
				entry.Below, entry.HasBelow = b.drafts[i].below, true
				filled++
			}
		}
		if filled == 0 || filled == 1 && how.isSorted {
			b.Add(&entry)
			continue
		}
		for j := first; how.joins && j < i; j++ {
			b.addDrafts(b.drafts[j].below)
		}
		if !how.joins {
			b.addDrafts(entry.Below)
		}
		mark := b.Open(entry.Label)
		b.addSorted(end, how)
		b.Close(mark, entry.Member)
	}
	clear(b.drafts[base:])
	b.drafts = b.drafts[:base]
}
