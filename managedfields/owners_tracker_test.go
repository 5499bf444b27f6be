package managedfields_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// replicaOwners returns an entry for each "manager" or "manager@version".
func replicaOwners(names string) []managedfields.Entry {
	var entries []managedfields.Entry
	for _, name := range strings.Fields(names) {
		manager, version, _ := strings.Cut(name, "@")
		entries = append(entries, managedfields.Entry{
			Manager: manager, Operation: managedfields.OperationUpdate, APIVersion: version,
			Fields: fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "replicas")),
		})
	}
	return entries
}

func TestTrackerCountsTurns(t *testing.T) {
	const unchanged = -1
	for name, c := range map[string]struct {
		owners string
		turns  []int
	}{
		"back and forth":            {"a, b, a, a, b", []int{0, 1, 2, unchanged, 3}},
		"a third breaks the series": {"a, b, a, c, a", []int{0, 1, 2, 1, 2}},
		"sharing takes nothing":     {"a, a b, b, a b, a", []int{0, 0, 0, 0, 0}},
		"a release ends it":         {"a, b, a, , a, b", []int{0, 1, 2, 0, 0, 1}},
		"a bystander loses too":     {"c a, b, a, c a, b", []int{0, 1, 2, 0, 3}},
		"a version is no owner":     {"a@v1, a@v2, a@v1 a@v2", []int{0, unchanged, unchanged}},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker managedfields.Tracker
			var turns []int
			for owners := range strings.SplitSeq(c.owners, ",") {
				turn := unchanged
				for _, handover := range tracker.Observe(replicaOwners(owners)) {
					turn = handover.Turns
				}
				turns = append(turns, turn)
			}
			if !slices.Equal(turns, c.turns) {
				t.Errorf("got %v, want %v", turns, c.turns)
			}
		})
	}
}

func ExampleTracker() {
	replicas := fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "replicas"))
	var tracker managedfields.Tracker
	for _, manager := range []string{"gitops", "autoscaler", "gitops", "autoscaler"} {
		for _, h := range tracker.Observe([]managedfields.Entry{{Manager: manager, Fields: replicas}}) {
			if h.Turns > 0 {
				fmt.Println(h.Winner.Manager, "takes", h.Path, "from", h.Loser.Manager, "- fight:", h.IsFight())
			}
		}
	}
	// Output:
	// autoscaler takes .spec.replicas from gitops - fight: false
	// gitops takes .spec.replicas from autoscaler - fight: false
	// autoscaler takes .spec.replicas from gitops - fight: true
}
