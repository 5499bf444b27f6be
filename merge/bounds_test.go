package merge_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/testutil/heap"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

func wideBelow(key string, width int, text string) *typed.TypedValue {
	fields := object{}
	for i := range width {
		fields[strconv.Itoa(i)] = text
	}
	return must(typed.DeducedParseableType.FromUnstructured(object{key: fields}))
}

func TestConflictsHaveABudget(t *testing.T) {
	conflictsBelow := func(key string, width int) (conflicts merge.Conflicts) {
		live := wideBelow(key, width, "a")
		managers := fieldpath.ManagedFields{"A": fieldpath.NewVersionedSet(must(live.ToFieldSet()), "v1", true)}
		if _, _, err := updater.Apply(live, wideBelow(key, width, "b"), "v1", managers, "B", false); !errors.As(err, &conflicts) {
			t.Fatalf("got %v", err)
		}
		return conflicts
	}
	if got := conflictsBelow("short", 100_000); len(got) != 100_000 {
		t.Errorf("%d of 100000 ordinary conflicts are listed", len(got))
	}
	text := conflictsBelow(strings.Repeat("k", 60_000), 5000).Error()
	if len(text) > 16<<20 || !strings.HasSuffix(text, "\n- .(and more conflicts, which are not listed)") {
		t.Errorf("the message has %d bytes, and ends in %q", len(text), text[len(text)-60:])
	}
}

func TestReturnedSetsAreNotTheCallers(t *testing.T) {
	live := parse("{note: a, count: 1}")
	before := fieldpath.ManagedFields{"A": owning("v1", ".note"), "B": owning("v1", ".count")}
	_, applied, applyErr := updater.Apply(live, parse("{note: a}"), "v1", before, "A", false)
	_, updated, updateErr := updater.Update(live, live, "v1", before, "C")
	if err := errors.Join(applyErr, updateErr); err != nil || !applied.Equals(before) || !updated.Equals(before) {
		t.Fatalf("got %v and %v, %v", applied, updated, err)
	}
	for manager, owned := range before {
		applied[manager].Set().Insert(fieldpath.MakePathOrDie("applied"))
		updated[manager].Set().Insert(fieldpath.MakePathOrDie("updated"))
		if owned.Set().Size() != 1 {
			t.Errorf("the caller's set for %s became %v", manager, owned.Set())
		}
	}
}

func TestCorrectedPruningCopiesAStructOnce(t *testing.T) {
	nested := func(bottom object) *typed.TypedValue {
		for range 200 {
			bottom = object{"a": bottom}
		}
		return must(typed.DeducedParseableType.FromStructured(&bottom))
	}
	fields := wideBelow("wide", 15_000, "a").AsValue().Unstructured().(object)
	live, config := nested(object{"wide": fields, "gone": "x"}), nested(object{"wide": fields})
	managers := fieldpath.ManagedFields{"A": fieldpath.NewVersionedSet(must(live.ToFieldSet()), "v1", true)}
	corrected := (&merge.UpdaterBuilder{Converter: convertFunc(nil), Corrected: true}).BuildUpdater()
	var pruned *typed.TypedValue
	var err error
	bytes := heap.Allocated(t, func() { pruned, _, err = corrected.Apply(live, config, "v1", managers, "A", false) })
	if err != nil || !must(pruned.Compare(config)).IsSame() || bytes > 32<<20 {
		t.Errorf("allocated %d MiB; %v", bytes>>20, err)
	}
}

func TestMemoryIsLinear(t *testing.T) {
	tests := map[string]struct {
		size  int
		build func(size int, note string) object
	}{
		"keyed items in reverse order": {100_000, func(size int, note string) object {
			env := make([]any, size)
			for i := range env {
				env[i] = object{"name": strconv.Itoa(10*size - i)}
			}
			return object{"env": env, "labels": object{note: note}}
		}},
		"nested maps": {10_000, func(size int, note string) object {
			nested := object{note: note}
			for range size - 1 {
				nested = object{"free": nested}
			}
			return nested
		}},
	}
	for name, test := range tests {
		allocated := func(size int) int {
			first, second := test.build(size, "first"), test.build(size, "second")
			return heap.Allocated(t, func() { reapply(t, must(thing().FromUnstructured(first)), must(thing().FromUnstructured(second))) })
		}
		// Quadratic growth would make this a hundred.
		if small, large := allocated(test.size/10), allocated(test.size); large > 20*small {
			t.Errorf("%s: ten times the input takes %d bytes against %d", name, large, small)
		}
	}
}

// reapply applies one manifest and then another, which must replace it.
func reapply(t *testing.T, first, second *typed.TypedValue) {
	live, managers, err := updater.Apply(first.Empty(), first, "v1", nil, "A", false)
	if err != nil {
		t.Fatal(err)
	}
	if live, _, err = updater.Apply(live, second, "v1", managers, "A", false); err != nil || !value.Equals(live.AsValue(), second.AsValue()) {
		t.Fatalf("the second manifest did not replace the first: %v", err)
	}
}
