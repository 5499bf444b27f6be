package input

import (
	"context"
	"errors"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/selector"
)

// watchMessage is an event of one watch or, if ended is set, its last word.
type watchMessage struct {
	resource selector.Resource
	event    cluster.Event
	ended    error
}

// Watch follows the selected objects in the cluster, and calls observe with
// each that is Listed, Changed or Gone. It ends when no resource can be watched.
func (s *Source) Watch(ctx context.Context, clock func() time.Time, observe func(Stored, cluster.EventType) error) error {
	if !s.InCluster() {
		return errors.New("--watch follows a cluster: name the objects as TYPE or TYPE/NAME, without -f")
	}
	if err := s.resolve("watch"); err != nil {
		return err
	}
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	messages := make(chan watchMessage)
	running := s.startWatches(ctx, messages)
	if running == 0 {
		return errors.New("none of these resources can be watched")
	}
	for starting, listed := running, 0; running > 0; {
		var m watchMessage
		select {
		case <-ctx.Done():
			return ctx.Err()
		case m = <-messages:
		}
		now, name := clock().Format(time.TimeOnly), m.resource.GroupResource()
		switch {
		case m.ended != nil:
			running--
			err = s.giveUpOn(m.resource, m.ended)
		case m.event.Type == cluster.Interrupted:
			s.Warnf("%s: the watch of %s broke and is being resumed: %v", now, name, m.event.Cause)
		case m.event.Type == cluster.Expired:
			s.Warnf("%s: the server no longer has the recent history of %s; only its net changes follow", now, name)
		case m.event.Object != nil:
			s.plan.Saw(m.resource, m.event.Object.GetName())
			if m.event.Type == cluster.Listed {
				listed++
			}
			err = observe(Stored{&manifest.Object{Content: m.event.Object.Object}, catalog}, m.event.Type)
		}
		if err != nil {
			return err
		}
		if m.event.Type == cluster.Started {
			starting--
			if starting == 0 {
				s.noteStart(listed)
			}
		}
	}
	return nil
}

// startWatches begins a watch for each request of the plan, and returns their
// number. Each sends one Started event, if only with its last word.
func (s *Source) startWatches(ctx context.Context, messages chan<- watchMessage) (count int) {
	send := func(m watchMessage) {
		select {
		case messages <- m:
		case <-ctx.Done():
		}
	}
	for _, target := range s.plan.Targets {
		for _, request := range target.Objects.Requests(target.Resource) {
			count++
			go func() {
				last := watchMessage{resource: target.Resource, event: cluster.Event{Type: cluster.Started}}
				last.ended = s.Client.Watch(ctx, target.Resource, request, func(event cluster.Event) {
					if event.Type == cluster.Started {
						last.event = cluster.Event{}
					}
					send(watchMessage{resource: target.Resource, event: event})
				})
				send(last)
			}()
		}
	}
	return count
}

func (s *Source) noteStart(objects int) {
	for _, missing := range s.plan.Missing() {
		s.Warnf("%v; waiting for it", missing)
	}
	s.Notef("watching %s for changes of ownership", words.Count(objects, "object"))
}
