package managedfields_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// Each short cut of a write is compared here with its definition.

func TestFieldsV1TreesAreReadAndWrittenAsTheirText(t *testing.T) {
	oddNames := []string{".", "f:", "f:\xff", "f:<\"\u2028", "x:new", "k:{", "i:x", "v:1", "v:1.0", `k:{"b":1,"a":2}`, `k:{"a":2,"b":1}`}
	oddValues := []any{map[string]any{}, map[string]any{".": map[string]any{}}, map[string]any{"f:a": map[string]any{}}, nil, "x", map[string]any(nil)}
	direct := 0
	for seed, g := range random.Seeds(3000) {
		tree := map[string]any{}
		for _, path := range g.Paths() {
			object.Set(tree, map[string]any{}, append(path, ".")...)
			if g.OneIn(8) {
				object.Set(tree, object.Clone(random.Pick(g, oddValues...)), append(path, random.Pick(g, oddNames...))...)
			}
		}
		if _, ok := packed.FromTree(tree); ok {
			direct++
		}
		want, wantErr := managedfields.ReadThroughText(tree)
		got, err := managedfields.ReadFieldsV1(tree)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !got.Equals(want) || got.String() != want.String() {
			t.Fatalf("seed %d: %v is read as %v (%v), but its text as %v (%v)", seed, tree, got, err, want, wantErr)
		}
		got.Insert(object.Path(random.Pick(g, "a", "b", "\xff")))
		wantTree, wantErr := managedfields.WriteThroughText(got)
		gotTree, err := managedfields.WriteFieldsV1(got)
		if diff := cmp.Diff(wantTree, gotTree); diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("seed %d: errors %v and %v (-text +tree):\n%s", seed, wantErr, err, diff)
		}
	}
	if direct < 1000 {
		t.Errorf("only %d trees were read without their text", direct)
	}
}

func TestAnOwnersIdentityIsItsJSON(t *testing.T) {
	for _, name := range []string{"", "kubectl", "<a&b>", "\"\\\b\f\n\x01", "é\u2028"} {
		entry := managedfields.Entry{Manager: name, Operation: managedfields.OperationUpdate, APIVersion: "apps/v1", Subresource: name}
		want, err := json.Marshal(struct {
			Manager     string `json:"manager,omitempty"`
			Operation   string `json:"operation"`
			APIVersion  string `json:"apiVersion"`
			Subresource string `json:"subresource,omitempty"`
		}{name, "Update", "apps/v1", name})
		if got := entry.Identity(); err != nil || got != string(want) {
			t.Errorf("the identity is %s, want %s (%v)", got, want, err)
		}
	}
}

func TestAPlanMissesNoDifferenceOfTheCorrectedMode(t *testing.T) {
	differing := 0
	for _, step := range recordedSteps(t) {
		server := serverOfStep(t, step)
		corrected := server
		corrected.Corrected = true
		usual, err := replay.Predict(server, step)
		other, otherErr := replay.Predict(corrected, step)
		if err != nil || otherErr != nil || object.Equal(object.WithoutManagedFields(usual.Object), object.WithoutManagedFields(other.Object)) {
			continue
		}
		differing++
		if !server.MergesOtherwise(managedfields.Request{Live: step.Live, Object: step.Request, Manager: step.Manager, Force: step.Force, Subresource: step.Subresource}) {
			t.Errorf("%s: the modes store different objects, but the short cut sees no difference", step.Name)
		}
	}
	if differing == 0 {
		t.Error("the modes differ in no step")
	}
}

func TestAPlanThatChangesNothingNeedsOnlyOneTree(t *testing.T) {
	unchanged := 0
	for _, step := range recordedSteps(t) {
		server := serverOfStep(t, step)
		request := managedfields.Request{Live: step.Result, Object: step.Request, Manager: step.Manager, Subresource: step.Subresource}
		plan, err := server.PlanApply(request)
		if err != nil || !plan.Unchanged {
			continue
		}
		unchanged++
		want, wantErr := json.Marshal(server.PlanWithBothTrees(request))
		if got, err := json.Marshal(plan); err != nil || wantErr != nil || string(got) != string(want) {
			t.Errorf("%s (%v, %v):\n got %s\nwant %s", step.Name, err, wantErr, got, want)
		}
	}
	if unchanged < 50 {
		t.Errorf("only %d applies changed nothing", unchanged)
	}
}

func TestItemsInPlaceArePairedAsByTheirIdentity(t *testing.T) {
	list := func(g *random.Generator) (items []*managedfields.Field) {
		for i := range g.IntN(4) {
			item := &managedfields.Field{Element: fieldpath.IndexElement(i), Value: int64(g.IntN(2))}
			if g.OneIn(2) {
				item.Element = fieldpath.KeyElementByFields("name", g.IntN(2))
			}
			items = append(items, item)
		}
		return items
	}
	for seed, g := range random.Seeds(3000) {
		before, after := list(g), list(g)
		if got, want := managedfields.PairItems(before, after), managedfields.PairByIdentity(before, after); !slices.Equal(got, want) {
			t.Errorf("seed %d: the partners are %v, want %v", seed, got, want)
		}
	}
}

// With a built-in schema, a write neither prunes at its end nor decodes an update twice.
func TestWhatIsStoredIsPrunedAndDecoded(t *testing.T) {
	for _, step := range recordedSteps(t) {
		server := serverOfStep(t, step)
		result, err := replay.Predict(server, step)
		if err != nil || step.CRD != nil || result.NewerFields != nil || result.Assigned != nil || object.Kind(result.Object) == "Service" {
			continue // What is left out of these would come back.
		}
		stored := object.WithoutManagedFields(result.Object)
		kind, err := server.Catalog.Lookup(object.APIVersion(stored), object.Kind(stored))
		if err != nil {
			t.Fatal(err)
		}
		kept, _ := kind.Prune(stored)
		if diff := cmp.Diff(stored, kind.Default(kept)); diff != "" {
			t.Errorf("%s (-stored +read again):\n%s", step.Name, diff)
		}
	}
}

// A write copies as little as it can. All the same, each map and list of a result must be its own.
func TestNoPartOfAResultIsShared(t *testing.T) {
	dice := rand.New(rand.NewPCG(2, 2))
	for _, step := range recordedSteps(t) {
		server := serverOfStep(t, step)
		for range 2 {
			if result, err := replay.Predict(server, step); err == nil {
				seen := map[uintptr]bool{}
				eachContainer([]any{step.Live, step.Request}, func(address uintptr) { seen[address] = true })
				eachContainer([]any{result.Live, result.Object}, func(address uintptr) {
					if seen[address] {
						t.Fatalf("%s: a part of the result is shared", step.Name)
					}
					seen[address] = true
				})
			}
			step.Request, _ = damage(dice, object.Clone(step.Request)).(map[string]any)
		}
	}
}

func eachContainer(items []any, visit func(address uintptr)) {
	for _, item := range items {
		switch item := item.(type) {
		case map[string]any:
			if item != nil {
				visit(reflect.ValueOf(item).Pointer())
			}
			eachContainer(slices.Collect(maps.Values(item)), visit)
		case []any:
			if len(item) > 0 {
				visit(reflect.ValueOf(item).Pointer())
			}
			eachContainer(item, visit)
		}
	}
}

func TestFieldsDoNotShareTheirOwners(t *testing.T) {
	data := managedfields.Owners(afterSteps(t, "v1", "ConfigMap", "m apply {data: {a: x, b: x}}").Object, nil).Find(object.Path("data"))
	clear(data.Children[0].Owners)
	if owner := data.Children[1].Owners[0]; owner == nil || owner.Manager != "m" {
		t.Errorf("after a write to its neighbour, .data.b has the owner %v", owner)
	}
}
