package apiserver

import (
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
)

// stored is what a build left of a history.
type stored struct {
	object map[string]any
	// apply is the history's last apply, if that changes nothing on this build.
	apply *recorded.Step
}

// testSwap stops one build and starts the other on the same etcd. Every object
// must read as before, and an unchanged apply must not write.
func (r rig) testSwap(t *testing.T, from, to build) {
	prefix := "/swap-from-" + from.String()
	old := r.start(t, from, prefix)
	left := make([]stored, len(r.histories))
	r.eachHistory(t, func(t *testing.T, i int, history []recorded.Step) { left[i] = old.settle(t, history) })
	old.Stop()

	successor := r.start(t, to, prefix)
	var read, applied atomic.Int64
	r.eachHistory(t, func(t *testing.T, i int, history []recorded.Step) {
		want := left[i]
		if want.object == nil {
			return
		}
		at := address(recorded.Step{CRD: history[len(history)-1].CRD, Live: want.object})
		read.Add(1)
		if diff := cmp.Diff(want.object, successor.get(t, at)); diff != "" {
			t.Errorf("read after the swap (-%s +%s):\n%s", from, to, diff)
		}
		if want.apply == nil {
			return
		}
		applied.Add(1)
		if diff := cmp.Diff(answer{Object: want.object}, successor.send(t, *want.apply)); diff != "" {
			t.Errorf("%s again after the swap (-before +after):\n%s", want.apply.Name, diff)
		}
	})
	t.Logf("%d objects read, %d applied again", read.Load(), applied.Load())
	if int(applied.Load()) < len(r.histories)*3/4 {
		t.Errorf("only %d of %d histories end in an apply that can be repeated", applied.Load(), len(r.histories))
	}
}

// settle replays a history up to its last accepted request, so that the object
// in etcd is one that this build wrote. Then it finds out whether the last
// accepted apply is now one that changes nothing.
func (s server) settle(t *testing.T, history []recorded.Step) stored {
	t.Helper()
	for len(history) > 0 && history[len(history)-1].Result == nil {
		history = history[:len(history)-1]
	}
	if len(history) == 0 {
		return stored{}
	}
	last := history[len(history)-1]
	at := address(last)
	s.replay(t, []recorded.Step{last})

	// That request may have changed nothing; this one has all fields written anew.
	touched := s.get(t, at)
	object.Set(touched, "true", "metadata", "annotations", "example.com/touched")
	if a := s.send(t, recorded.Step{Op: "update", Manager: "toucher", CRD: last.CRD, Live: touched, Request: touched}); a.Code != 0 {
		t.Fatalf("updating after %s: %s", last.Name, a.Message)
	}

	for i := len(history) - 1; i >= 0; i-- {
		apply := history[i]
		if apply.Op != "apply" || apply.Result == nil {
			continue
		}
		apply.Force, apply.CRD = true, last.CRD
		first := s.send(t, apply)
		// Times count whole seconds, so a write within the same one could hide.
		time.Sleep(time.Second)
		if first.Code == 0 && reflect.DeepEqual(first, s.send(t, apply)) {
			return stored{first.Object, &apply}
		}
		break
	}
	return stored{object: s.get(t, at)}
}
