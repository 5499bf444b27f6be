package probe

import (
	"errors"
	"hash/fnv"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// Requests applies and updates with managers that no history need lead to: each
// owns an arbitrary sample of the two objects, such as an item without its key
// fields, or a field without its item. Each manager has a version and a salt;
// the first one is the caller. The version "flaky" is missing or broken for
// some objects.
func (s Schema) Requests(liveData, configData any, form fixture.Form, versions []string, salts []byte) Report {
	live, config := s.unvalidated(liveData, form), s.unvalidated(configData, fixture.Unstructured)
	if live.Validate(typed.AllowDuplicates) != nil || config.Validate() != nil {
		return Report{}
	}
	applied, all := mustSucceed(config.ToFieldSet()), mustSucceed(live.Empty().Compare(live)).Added
	managers := fieldpath.ManagedFields{}
	for i, salt := range salts {
		set := sample(all, salt)
		switch salt >> 6 {
		case 1:
			set = sample(mustSucceed(live.ToFieldSet()), salt).Union(applied)
		case 2:
			set = applied.Difference(sample(applied, salt/6*6))
		case 3:
			set = applied
		}
		// A server reads its sets from FieldsV1. Other callers build them by Insert.
		if salt%3 == 0 {
			set = inserted(set)
		} else {
			set = reread(set)
		}
		managers[string(rune('A'+i))] = fieldpath.NewVersionedSet(set, fieldpath.APIVersion(versions[i]), salt%2 == 0)
	}
	outcome := func(object *typed.TypedValue, after fieldpath.ManagedFields, err error) any {
		if err != nil || object == nil {
			return []any{orError(func() any { return "unchanged" }, err), describeManagers(after)}
		}
		return []any{dataOf(object.AsValue()), describeManagers(after)}
	}
	builder := merge.UpdaterBuilder{Converter: flakyConverter{}, ReturnInputOnNoop: salts[0]%7 == 0}
	updater, report := builder.BuildUpdater(), Report{}
	try(report, "Apply", func() any { return outcome(updater.Apply(live, config, "v1", managers, "A", false)) })
	try(report, "forced Apply", func() any { return outcome(updater.Apply(live, config, "v1", managers, "A", true)) })
	try(report, "Update", func() any { return outcome(updater.Update(live, config, "v1", managers, "A")) })
	report["managers afterwards"] = describeManagers(managers)
	return report
}

func inserted(set *fieldpath.Set) *fieldpath.Set {
	again := &fieldpath.Set{}
	set.Iterate(again.Insert)
	return again
}

func mustSucceed[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

var errFlakyMissing = errors.New("missing")

type flakyConverter struct{}

func (flakyConverter) Convert(object *typed.TypedValue, version fieldpath.APIVersion) (*typed.TypedValue, error) {
	if version != "flaky" {
		return object, nil
	}
	hash := fnv.New32a()
	hash.Write(mustSucceed(value.ToJSON(value.NewValueInterface(dataOf(object.AsValue())))))
	switch hash.Sum32() >> 8 % 8 {
	case 0:
		return nil, errFlakyMissing
	case 1:
		return nil, errors.New("broken")
	default:
		return typed.AsTypedUnvalidated(object.AsValue(), object.Schema(), object.TypeRef()), nil
	}
}

func (flakyConverter) IsMissingVersionError(err error) bool { return errors.Is(err, errFlakyMissing) }
