package merge_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

type object = map[string]any

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func newThing() typed.ParseableType {
	return must(typed.NewParser(typed.YAMLObject(must(os.ReadFile("../testdata/scenario-schemas/thing.yaml"))))).Type("thing")
}

var thing = sync.OnceValue(newThing)

func parse(text typed.YAMLObject) *typed.TypedValue { return must(thing().FromYAML(text)) }

// owning returns an applier's entry for paths separated by spaces.
func owning(version fieldpath.APIVersion, texts string) fieldpath.VersionedSet {
	var paths []fieldpath.Path
	for text := range strings.FieldsSeq(texts) {
		paths = append(paths, must(fieldpath.ParsePath(text)))
	}
	return fieldpath.NewVersionedSet(fieldpath.NewSet(paths...), version, true)
}

var errMissing, errBroken = errors.New("missing"), errors.New("broken")

// convertFunc is a converter that changes nothing, but may fail.
type convertFunc func(*typed.TypedValue, fieldpath.APIVersion) error

func (f convertFunc) Convert(v *typed.TypedValue, version fieldpath.APIVersion) (*typed.TypedValue, error) {
	if f != nil {
		if err := f(v, version); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (convertFunc) IsMissingVersionError(err error) bool { return errors.Is(err, errMissing) }

var updater = merge.Updater{Converter: convertFunc(nil)}

func TestConflictsAreBareAndInOneOrder(t *testing.T) {
	managers := fieldpath.ManagedFields{"C": owning("v1", `.count`), "A": owning("v1", `.labels.k .note`), "B": owning("v2", `.note`)}
	want := merge.Conflicts{
		{Manager: "A", Path: fieldpath.MakePathOrDie("note")}, {Manager: "A", Path: fieldpath.MakePathOrDie("labels", "k")},
		{Manager: "B", Path: fieldpath.MakePathOrDie("note")}, {Manager: "C", Path: fieldpath.MakePathOrDie("count")},
	}
	for range 50 {
		result, after, err := updater.Apply(parse(`{note: a, count: 1, labels: {k: a}}`), parse(`{note: b, count: 2, labels: {k: b}}`), "v1", managers, "D", false)
		got, _ := err.(merge.Conflicts) //nolint:errorlint // Kubernetes asserts the type in this way.
		if !got.Equals(want) || result != nil || len(after) != 0 {
			t.Fatalf("got %v, %v, %#v", result, after, err)
		}
	}
	if got := merge.ConflictsFromManagers(managers); !got.Equals(want) || got.ToSet().Size() != 3 {
		t.Errorf("ConflictsFromManagers gives %v", got)
	}
}

func TestAnApplyThatChangesNothingReturnsNoObject(t *testing.T) {
	live := parse(`{note: a}`)
	result, managers, err := updater.Apply(live, parse(`{note: a}`), "v1", nil, "A", false)
	if result != nil || err != nil || !managers.Equals(fieldpath.ManagedFields{"A": owning("v1", `.note`)}) {
		t.Errorf("got %v, %v, %v", result, managers, err)
	}
	builder := merge.UpdaterBuilder{Converter: updater.Converter, ReturnInputOnNoop: true}
	if result, _, err := builder.BuildUpdater().Apply(live, live, "v1", managers, "A", false); err != nil || !value.Equals(result.AsValue(), live.AsValue()) {
		t.Errorf("with ReturnInputOnNoop: %v, %v", result, err)
	}
}

func TestTheCallersManagersAreLeftAlone(t *testing.T) {
	entries := func() fieldpath.ManagedFields {
		return fieldpath.ManagedFields{"A": owning("v1", `.note .ref.k`), "B": owning("v1", `.count .labels.k`)}
	}
	managers, live, changed := entries(), parse(`{note: a, count: 1, labels: {k: v}}`), parse(`{count: 2}`)
	_, applied, applyErr := updater.Apply(live, changed, "v1", managers, "A", true)
	result, _, updateErr := updater.Update(live, changed, "v1", managers, "A")
	if applyErr != nil || updateErr != nil || result != changed || !managers.Equals(entries()) {
		t.Errorf("got %v, %v, and the managers\n%v", applyErr, updateErr, managers)
	}
	if want := (fieldpath.ManagedFields{"A": owning("v1", `.count`), "B": owning("v1", `.labels.k`)}); !applied.Equals(want) {
		t.Errorf("the apply gives\n%v", applied)
	}
}

func TestIgnoredFields(t *testing.T) {
	ignoring := merge.Updater{Converter: updater.Converter, IgnoredFields: map[fieldpath.APIVersion]*fieldpath.Set{"v1": owning("", `.count`).Set()}}
	// The reference panics at a version that has no entry.
	for version, want := range map[fieldpath.APIVersion]string{"v1": `.note`, "v2": `.count .note`} {
		_, applied, applyErr := ignoring.Apply(parse(`{}`), parse(`{note: a, count: 1}`), version, nil, "A", false)
		_, updated, updateErr := ignoring.Update(parse(`{}`), parse(`{note: a, count: 1}`), version, nil, "A")
		if set := owning(version, want).Set(); applyErr != nil || updateErr != nil || !applied["A"].Set().Equals(set) || !updated["A"].Set().Equals(set) {
			t.Errorf("at %s: %v, %v, %v, %v", version, applied, applyErr, updated, updateErr)
		}
	}
	ignoring.IgnoreFilter = map[fieldpath.APIVersion]fieldpath.Filter{}
	if _, _, err := ignoring.Apply(parse(`{}`), parse(`{}`), "v1", nil, "A", false); err == nil || !strings.Contains(err.Error(), "may not both be set") {
		t.Errorf("both ignore options give %v", err)
	}
}

// The reference returns owned fields version by version in the order of a Go
// map, and loses one here if it takes the item's version after the field's.
func TestFieldsOwnedAtOtherVersionsAreKept(t *testing.T) {
	for _, versions := range [][2]fieldpath.APIVersion{{"v2", "v3"}, {"v3", "v2"}} {
		managers := fieldpath.ManagedFields{
			"A": owning("v1", `.note .env[name=e] .env[name=e].name .env[name=e].value`),
			"B": owning(versions[0], `.env[name=e] .env[name=e].name`),
			"C": owning(versions[1], `.env[name=e].value`),
		}
		result, _, err := updater.Apply(parse(`{note: k, env: [{name: e, value: p}]}`), parse(`{note: k}`), "v1", managers, "A", false)
		if err != nil || result != nil {
			t.Errorf("with the item at %s and its field at %s, something is pruned: %v", versions[0], versions[1], err)
		}
	}
}

func TestConversionFailures(t *testing.T) {
	lacks := func(v *typed.TypedValue, field string) bool { return !v.AsValue().AsMap().Has(field) }
	tests := []struct {
		fails func(*typed.TypedValue, fieldpath.APIVersion) bool
		want  string
	}{
		{func(_ *typed.TypedValue, to fieldpath.APIVersion) bool { return to == "v3" }, "broken"},
		{
			func(v *typed.TypedValue, to fieldpath.APIVersion) bool { return to == "v2" && !lacks(v, "count") },
			"failed to prune fields: failed to convert merged object to last applied version: broken",
		},
		{
			func(v *typed.TypedValue, to fieldpath.APIVersion) bool { return to == "v3" && !lacks(v, "count") },
			"failed to prune fields: failed add back owned items: failed to convert merged object at version v3: broken",
		},
		{
			func(v *typed.TypedValue, to fieldpath.APIVersion) bool { return to == "v3" && lacks(v, "note") },
			"failed to prune fields: failed add back owned items: failed to convert pruned object at version v3: broken",
		},
	}
	managers := fieldpath.ManagedFields{"A": owning("v2", `.note`), "B": owning("v3", `.labels.k`)}
	for _, test := range tests {
		failing := merge.Updater{Converter: convertFunc(func(v *typed.TypedValue, to fieldpath.APIVersion) error {
			if test.fails(v, to) {
				return errBroken
			}
			return nil
		})}
		result, after, err := failing.Apply(parse(`{note: a, labels: {k: v}}`), parse(`{count: 1}`), "v1", managers, "A", false)
		if fmt.Sprint(err) != test.want || result != nil || len(after) != 0 {
			t.Errorf("got %v, %v, %v\nwant %s", result, after, err, test.want)
		}
	}
}

// TestConcurrentRequests is for the race detector. Nothing that the requests
// share has been used before they start.
func TestConcurrentRequests(t *testing.T) {
	type variable struct {
		Name string `json:"name"`
	}
	type stored struct {
		Note string     `json:"note"`
		Env  []variable `json:"env"`
	}
	fresh, live := newThing(), &stored{"a", []variable{{"e"}, {"f"}}}
	inserted := fieldpath.NewSet()
	inserted.Insert(must(fieldpath.ParsePath(`.env[name=f]`)))
	managers := fieldpath.ManagedFields{"A": owning("v1", `.note .env[name=e] .env[name=e].name`), "B": fieldpath.NewVersionedSet(inserted, "v1", false)}
	shared := merge.Updater{Converter: updater.Converter, IgnoreFilter: fieldpath.NewExcludeFilterSetMap(map[fieldpath.APIVersion]*fieldpath.Set{"v1": owning("", `.count`).Set()})}

	answers := make([]string, 8)
	var group sync.WaitGroup
	for i := range answers {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 20 {
				atom, _ := fresh.Schema.Resolve(fresh.TypeRef)
				_, declared := atom.FindField("env")
				env := managers["A"].Set().WithPrefix(fieldpath.FieldNameElement("env"))
				result, after, err := shared.Apply(must(fresh.FromStructured(live)), must(fresh.FromYAML(`{note: b, count: 1}`)), "v1", managers, "A", false)
				answers[i] = fmt.Sprintf("%t %d %v %s %s", declared, env.Union(inserted).Size(), err, must(value.ToJSON(result.AsValue())), must(after["A"].Set().ToJSON()))
			}
		}()
	}
	group.Wait()
	for _, got := range answers {
		if want := `true 3 <nil> {"count":1,"env":[{"name":"f"}],"note":"b"} {"f:note":{}}`; got != want {
			t.Fatalf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnUpdaterWithoutAConverterServesOneVersion(t *testing.T) {
	var updater merge.Updater
	live, _ := typed.DeducedParseableType.FromYAML("{}")
	var owners fieldpath.ManagedFields
	for _, text := range []typed.YAMLObject{"{a: 1, b: 1}", "{a: 2}"} {
		config, err := typed.DeducedParseableType.FromYAML(text)
		if err != nil {
			t.Fatal(err)
		}
		if live, owners, err = updater.Apply(live, config, "v1", owners, "m", false); err != nil || !value.Equals(live.AsValue(), config.AsValue()) {
			t.Fatalf("%s: %v", text, err)
		}
	}
	if _, _, err := updater.Update(live, live, "v2", owners, "other"); !strings.Contains(fmt.Sprint(err), `cannot serve version "v2" beside "v1"`) {
		t.Errorf("at a second version: %v", err)
	}
}
