package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// turnsOfAFight is the first count that a change and its rollback cannot explain.
const turnsOfAFight = 3

// Handover is a change of the owners of one path.
type Handover struct {
	Path fieldpath.Path
	// Before and After are all the owners of Path, also those that stay.
	Before, After []Entry
	// Turns counts how many times in a row the same two owners have taken Path
	// from each other, this time included. It is 0 if nobody took it from anybody.
	Turns int
	// Winner took Path from Loser, if Turns is not 0. Their Fields are nil.
	Winner, Loser Entry
}

// IsFight reports whether two managers keep taking the path from each other.
func (h Handover) IsFight() bool { return h.Turns >= turnsOfAFight }

// Tracker follows the ownership of one object through time. The zero Tracker
// has seen an object without entries.
type Tracker struct {
	entries []Entry
	// rounds holds the last takeover of each path that still has an owner.
	rounds map[string]round
}

type round struct {
	winners, losers []Entry // without their fields, which they would keep alive
	turns           int
}

// Observe takes the object's next entries, and returns how the owners of its
// paths have changed, in the order of the paths. An owner is a manager with its
// operation and subresource, at whatever API version.
func (t *Tracker) Observe(entries []Entry) []Handover {
	before := t.entries
	t.entries = slices.Clone(entries)

	changed := fieldpath.NewSet()
	for _, owner := range slices.Concat(before, entries) {
		was, is := fieldsOfActor(before, owner), fieldsOfActor(entries, owner)
		changed = changed.Union(was.Difference(is)).Union(is.Difference(was))
	}
	var handovers []Handover
	changed.Iterate(func(path fieldpath.Path) {
		h := Handover{Path: path.Copy(), Before: actorsAt(before, path), After: actorsAt(entries, path)}
		t.countTurn(&h)
		handovers = append(handovers, h)
	})
	slices.SortFunc(handovers, func(a, b Handover) int { return a.Path.Compare(b.Path) })
	return handovers
}

func (t *Tracker) countTurn(h *Handover) {
	key := fieldpath.FormatPath(h.Path)
	if len(h.After) == 0 {
		delete(t.rounds, key)
	}
	last, now := t.rounds[key], round{winners: otherActors(h.After, h.Before), losers: otherActors(h.Before, h.After), turns: 1}
	if len(now.winners) == 0 || len(now.losers) == 0 {
		return
	}
	h.Winner, h.Loser = now.winners[0], now.losers[0]
	back := slices.IndexFunc(now.winners, func(e Entry) bool { return slices.ContainsFunc(last.losers, e.sameActor) })
	out := slices.IndexFunc(now.losers, func(e Entry) bool { return slices.ContainsFunc(last.winners, e.sameActor) })
	if back >= 0 && out >= 0 {
		h.Winner, h.Loser, now.turns = now.winners[back], now.losers[out], last.turns+1
	}
	h.Turns = now.turns
	if t.rounds == nil {
		t.rounds = map[string]round{}
	}
	t.rounds[key] = now
}

func (e Entry) sameActor(other Entry) bool {
	return e.Manager == other.Manager && e.Operation == other.Operation && e.Subresource == other.Subresource
}

func fieldsOfActor(entries []Entry, actor Entry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	for _, entry := range entries {
		if entry.sameActor(actor) {
			fields = fields.Union(entry.Fields)
		}
	}
	return fields
}

func actorsAt(entries []Entry, path fieldpath.Path) []Entry {
	var actors []Entry
	for _, entry := range entries {
		if entry.Fields.Has(path) && !slices.ContainsFunc(actors, entry.sameActor) {
			actors = append(actors, entry)
		}
	}
	return actors
}

// otherActors returns the entries that are not among some, without their fields.
func otherActors(entries, some []Entry) []Entry {
	var others []Entry
	for _, entry := range entries {
		if !slices.ContainsFunc(some, entry.sameActor) {
			entry.Fields = nil
			others = append(others, entry)
		}
	}
	return others
}
