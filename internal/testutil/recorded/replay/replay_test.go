package replay_test

import (
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
)

// This test is for the race detector. It stands apart from those of managedfields,
// which would have the detector compile client-go.
func TestConcurrentWritesShareServersAndInputs(t *testing.T) {
	steps, err := recorded.Load(recorded.Dir())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		server, err := replay.Server(step)
		if err != nil {
			t.Fatalf("%s: %v", step.Name, err)
		}
		var running sync.WaitGroup
		var mismatches [4]string
		for i := range mismatches {
			running.Add(1)
			go func() {
				defer running.Done()
				mismatches[i] = replay.Mismatch(server, step)
			}()
		}
		running.Wait()
		alone := replay.Mismatch(server, step)
		for _, mismatch := range mismatches {
			if mismatch != alone {
				t.Errorf("%s: alone, the mismatch is\n%s\nand beside others\n%s", step.Name, alone, mismatch)
			}
		}
	}
}
