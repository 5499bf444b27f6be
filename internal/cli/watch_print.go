package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// What can happen to a watched object. It appears and goes also by gaining and
// losing a selected label.
const (
	eventAppeared = "appeared"
	eventChanged  = "changed"
	eventGone     = "gone"
)

type ownersChange struct {
	object    *manifest.Object
	time      time.Time
	event     string
	handovers []managedfields.Handover
}

// print writes a change at once. For programs it is a line of JSON or a
// document of YAML, since a watch has no end at which to close a list.
func (w *ownersWatch) print(change ownersChange) error {
	switch w.output.value {
	case "json":
		var line bytes.Buffer
		if err := json.Compact(&line, render.JSON(change.record())); err != nil {
			return err
		}
		w.app.printf("%s\n", line.Bytes())
	case "yaml":
		w.app.printf("---\n%s", render.YAML(change.record()))
	default:
		w.app.printf("%s", w.text(change))
	}
	return w.app.out.Flush()
}

func (c ownersChange) record() map[string]any {
	fields := []any{}
	for _, h := range c.handovers {
		fields = append(fields, map[string]any{
			"path": fieldpath.FormatPath(h.Path), "turns": int64(h.Turns), "fight": h.IsFight(),
			"before": ownerRecords(pointersTo(h.Before)), "after": ownerRecords(pointersTo(h.After)),
		})
	}
	record := identityRecord(c.object)
	record["time"], record["event"], record["fields"] = timeRecord(c.time), c.event, fields
	return record
}

func pointersTo(entries []managedfields.Entry) []*managedfields.Entry {
	pointers := make([]*managedfields.Entry, len(entries))
	for i := range entries {
		pointers[i] = &entries[i]
	}
	return pointers
}

// text lists the paths below each distinct change of owners. Of a new object it
// only counts them, unless particular ones were asked for.
func (w *ownersWatch) text(change ownersChange) string {
	m := w.app.newMargin(change.object.APIVersion(), time.Time{})
	heading := m.painter.Paint(render.Faint, change.time.Format(time.TimeOnly)) + " " + m.painter.Paint(render.Bold, render.Escape(change.object.ID().String()))
	if change.event != eventChanged {
		heading += " " + change.event
	}
	m.add(heading)

	owners := func(entries []managedfields.Entry) string {
		return strings.Join(m.ownerNotes(pointersTo(entries)), " ")
	}
	var moves []string
	byMove := map[string][]managedfields.Handover{}
	for _, h := range change.handovers {
		move := owners(h.After)
		if change.event == eventChanged {
			move = owners(h.Before) + " → " + move
		}
		if !slices.Contains(moves, move) {
			moves = append(moves, move)
		}
		byMove[move] = append(byMove[move], h)
	}
	for _, move := range moves {
		m.add("  " + move + ": " + render.Count(len(byMove[move]), "field"))
		if change.event == eventAppeared && len(w.query.Patterns) == 0 {
			continue
		}
		for _, h := range byMove[move] {
			m.add("    " + fieldpath.FormatPath(h.Path))
			if h.IsFight() {
				fight := fmt.Sprintf("fight: %s and %s have taken this from each other %d times", managerText(h.Winner.Manager), managerText(h.Loser.Manager), h.Turns)
				m.add("      " + m.painter.Paint(render.Red, fight))
			}
		}
	}
	return m.String()
}
