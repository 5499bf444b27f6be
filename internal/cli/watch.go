package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/selector"
)

// ownersWatch is owners --watch.
type ownersWatch struct {
	app    *app
	source *source
	output *outputFlag
	now    *nowFlag
	query  managedfields.Query

	trackers map[manifest.ID]*managedfields.Tracker
	// starting counts the watches that are still listing.
	starting int
}

// watchMessage is an event of one watch or, if ended is set, its last word.
type watchMessage struct {
	resource selector.Resource
	event    cluster.Event
	ended    error
}

func (w *ownersWatch) run(ctx context.Context, args []string) error {
	if !w.source.inCluster(args) {
		return errors.New("--watch follows a cluster: name the objects as TYPE or TYPE/NAME, without -f")
	}
	w.source.verb = "watch"
	if err := w.source.resolve(ctx, args); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages := make(chan watchMessage)
	running := w.start(ctx, messages)
	if running == 0 {
		return errors.New("none of these resources can be watched")
	}
	w.trackers, w.starting = map[manifest.ID]*managedfields.Tracker{}, running
	for running > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case m := <-messages:
			if m.ended != nil {
				running--
			}
			if err := w.handle(m); err != nil {
				return err
			}
		}
	}
	return nil
}

// start begins a watch for each request of the plan, and returns their number.
func (w *ownersWatch) start(ctx context.Context, messages chan<- watchMessage) (count int) {
	send := func(m watchMessage) {
		select {
		case messages <- m:
		case <-ctx.Done():
		}
	}
	for _, target := range w.source.plan.Targets {
		for _, request := range target.Objects.Requests(target.Resource) {
			count++
			go func() {
				started := false
				err := w.source.connection.client.Watch(ctx, target.Resource, request, func(event cluster.Event) {
					started = started || event.Type == cluster.Started
					send(watchMessage{resource: target.Resource, event: event})
				})
				last := watchMessage{resource: target.Resource, ended: err}
				if !started {
					last.event.Type = cluster.Started
				}
				send(last)
			}()
		}
	}
	return count
}

func (w *ownersWatch) handle(m watchMessage) error {
	name := m.resource.GroupResource()
	if cluster.IsFatal(m.ended) {
		return m.ended
	}
	if m.ended != nil {
		w.source.plan.Failed(m.resource)
		w.app.incomplete(fmt.Errorf("%s: %w", name, m.ended))
	}
	switch m.event.Type {
	case cluster.Started:
		w.noteStart()
	case cluster.Interrupted:
		w.app.warnf("%s: the watch of %s broke and is being resumed: %v", w.clock().Format(time.TimeOnly), name, m.event.Cause)
	case cluster.Expired:
		w.app.warnf("%s: the server no longer has the recent history of %s; only its net changes follow", w.clock().Format(time.TimeOnly), name)
	case cluster.Listed, cluster.Changed, cluster.Gone:
		if m.event.Object != nil {
			w.source.plan.Saw(m.resource, m.event.Object.GetName())
			return w.observe(m.event)
		}
	}
	return nil
}

func (w *ownersWatch) noteStart() {
	if w.starting--; w.starting > 0 {
		return
	}
	for _, missing := range w.source.plan.Missing() {
		w.app.warnf("%v; waiting for it", missing)
	}
	w.app.notef("watching %s for changes of ownership", render.Count(len(w.trackers), "object"))
}

func (w *ownersWatch) observe(event cluster.Event) error {
	object := &manifest.Object{Content: event.Object.Object}
	id := object.ID()
	change := ownersChange{object: object, time: w.clock(), event: eventChanged}
	if event.Type == cluster.Gone {
		delete(w.trackers, id)
		change.event = eventGone
		return w.print(change)
	}
	entries, err := managedfields.Entries(object.Content)
	if err != nil {
		w.app.warnf("%v", w.app.objectError(object, err))
	}
	if w.trackers[id] == nil {
		w.trackers[id], change.event = &managedfields.Tracker{}, eventAppeared
	}
	change.handovers = slices.DeleteFunc(w.trackers[id].Observe(entries), func(h managedfields.Handover) bool { return !w.concerns(h) })
	if event.Type == cluster.Listed || len(change.handovers) == 0 {
		return nil
	}
	return w.print(change)
}

// concerns applies --field, --manager and --unowned to a change.
func (w *ownersWatch) concerns(h managedfields.Handover) bool {
	covers := func(pattern managedfields.Pattern) bool { return pattern.Covers(h.Path) }
	named := func(owner managedfields.Entry) bool { return slices.Contains(w.query.Managers, owner.Manager) }
	if len(w.query.Patterns) > 0 && !slices.ContainsFunc(w.query.Patterns, covers) {
		return false
	}
	if len(w.query.Managers) == 0 && !w.query.Unowned {
		return true
	}
	return w.query.Unowned && len(h.After) == 0 || slices.ContainsFunc(slices.Concat(h.Before, h.After), named)
}

func (w *ownersWatch) clock() time.Time {
	if w.now.given {
		return w.now.now()
	}
	return time.Now().UTC()
}
