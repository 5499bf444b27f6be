package random

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/fixture"
)

// Shrink returns a scenario that still fails, and from which no single step,
// option, field or item can be taken without making it pass. Fails must return
// false for a scenario that makes no sense.
func Shrink(s fixture.Scenario, fails func(*fixture.Scenario) bool) fixture.Scenario {
	// Each pass goes on from where the last success was, since what came before
	// has just been tried; a pass without success from the start ends it.
	for skip := 0; ; {
		index, shrunk := 0, false
		for candidate := range smallerScenarios(s) {
			if index >= skip && fails(&candidate) {
				s, skip, shrunk = candidate, index, true
				break
			}
			index++
		}
		if !shrunk {
			if skip == 0 {
				return s
			}
			skip = 0
		}
	}
}

func smallerScenarios(s fixture.Scenario) iter.Seq[fixture.Scenario] {
	return func(yield func(fixture.Scenario) bool) {
		for _, smaller := range []iter.Seq[fixture.Scenario]{withFewerSteps(s), withFewerOptions(s), withSmallerSteps(s)} {
			for candidate := range smaller {
				if !yield(candidate) {
					return
				}
			}
		}
		for schema := range smallerSchemas(s.Schema) {
			candidate := s
			candidate.Schema = schema
			if !yield(candidate) {
				return
			}
		}
	}
}

func withFewerSteps(s fixture.Scenario) iter.Seq[fixture.Scenario] {
	return func(yield func(fixture.Scenario) bool) {
		for i, step := range s.Steps {
			candidate := s
			candidate.Steps = slices.Delete(slices.Clone(s.Steps), i, i+1)
			if !yield(candidate) {
				return
			}
			candidate.Schema = step.Schema
			if step.Action == fixture.ChangeSchema && !yield(candidate) {
				return
			}
		}
	}
}

func withFewerOptions(s fixture.Scenario) iter.Seq[fixture.Scenario] {
	var candidates []fixture.Scenario
	add := func(wanted bool, change func(*fixture.Scenario)) {
		if candidate := s; wanted {
			change(&candidate)
			candidates = append(candidates, candidate)
		}
	}
	add(s.Ignore != nil, func(s *fixture.Scenario) { s.Ignore = nil })
	add(s.Form != fixture.Unstructured, func(s *fixture.Scenario) { s.Form = fixture.Unstructured })
	add(s.InMemory, func(s *fixture.Scenario) { s.InMemory = false })
	return slices.Values(candidates)
}

func withSmallerSteps(s fixture.Scenario) iter.Seq[fixture.Scenario] {
	return func(yield func(fixture.Scenario) bool) {
		for i, step := range s.Steps {
			for smaller := range smallerSteps(step) {
				candidate := s
				candidate.Steps = slices.Clone(s.Steps)
				candidate.Steps[i] = smaller
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

func smallerSteps(step fixture.Step) iter.Seq[fixture.Step] {
	return func(yield func(fixture.Step) bool) {
		smaller := step
		smaller.Version = ""
		if step.Version != "" && !yield(smaller) {
			return
		}
		smaller = step
		if step.Action == fixture.ChangeSchema {
			for smaller.Schema = range smallerSchemas(step.Schema) {
				if !yield(smaller) {
					return
				}
			}
		}
		for smaller.Object = range Smaller(step.Object) {
			if !yield(smaller) {
				return
			}
		}
	}
}

// smallerSchemas drops the versions, or one type, field or key.
func smallerSchemas(s *fixture.Schema) iter.Seq[*fixture.Schema] {
	return func(yield func(*fixture.Schema) bool) {
		if s.Versions != nil && !yield(&fixture.Schema{Text: s.Text, Type: s.Type, Unchecked: s.Unchecked}) {
			return
		}
		var document any
		if json.Unmarshal([]byte(s.Text), &document) != nil {
			return // only generated schemas are shrunk
		}
		smaller(document, false, func(data any) bool {
			return yield(&fixture.Schema{Text: jsonText(data), Type: s.Type, Versions: s.Versions, Unchecked: s.Unchecked})
		})
	}
}

// Smaller yields copies of data that each lack one entry or item, outer ones first.
func Smaller(data any) iter.Seq[any] {
	return func(yield func(any) bool) { smaller(data, true, yield) }
}

func smaller(data any, dropEntries bool, yield func(any) bool) bool {
	switch data := data.(type) {
	case object:
		for _, name := range slices.Sorted(maps.Keys(data)) {
			without := maps.Clone(data)
			if delete(without, name); dropEntries && !yield(without) {
				return false
			}
			if !smaller(data[name], dropEntries, func(entry any) bool {
				m := maps.Clone(data)
				m[name] = entry
				return yield(m)
			}) {
				return false
			}
		}
	case []any:
		for i := range data {
			if !yield(slices.Delete(slices.Clone(data), i, i+1)) || !smaller(data[i], dropEntries, func(item any) bool {
				list := slices.Clone(data)
				list[i] = item
				return yield(list)
			}) {
				return false
			}
		}
	}
	return true
}
