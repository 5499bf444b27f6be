package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/value"
)

// Report holds results by the name of the operation.
type Report = map[string]any

// try records what an operation returns, or that it panicked.
func try(report Report, name string, operation func() any) {
	defer func() {
		if cause := recover(); cause != nil {
			report[name] = fmt.Sprint("panic: ", cause)
		}
	}()
	report[name] = operation()
}

// StableError returns the part of a message that both engines must agree on:
// its lines in sorted order, without the description of a wrong value or of bad JSON.
func StableError(message string) string {
	if before, _, found := strings.Cut(message, ": json: "); found {
		return before + ": json: " // the rest is in the words of v7's JSON library
	}
	// This line break is part of a generated name, which a description may repeat.
	lines := strings.Split(strings.ReplaceAll(message, "\n\t", `\n\t`), "\n")
	for i, line := range lines {
		if before, _, found := strings.Cut(line, ", got "); found && !strings.Contains(before, "expected numeric") {
			lines[i] = before
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func orError(result func() any, err error) any {
	if err != nil {
		return "error: " + StableError(err.Error())
	}
	return result()
}

// jsonError keeps what callers can rely on in an error about JSON: whether it
// starts as those of v7 do.
func jsonError(err error) string {
	if text := err.Error(); strings.HasPrefix(text, "json: ") || strings.HasPrefix(text, "jsontext: ") {
		return "error of v7"
	}
	return "error"
}

func bytesOrError(text []byte, err error) any {
	if err != nil {
		return "error"
	}
	return string(text)
}

func dataOf(v value.Value) any {
	if v == nil {
		return "no value"
	}
	return fixture.Plain(v.Unstructured())
}

// describeSet shows a set through each way of reading all of it.
func describeSet(set *fieldpath.Set) any {
	if set == nil {
		return "nil"
	}
	return []any{bytesOrError(set.ToJSON()), set.String(), set.Size(), set.Empty()}
}

func elementOf(name string) fieldpath.PathElement {
	element, err := fieldpath.DeserializePathElement(name)
	if err != nil {
		panic(err)
	}
	if element.Value != nil {
		*element.Value = asInteger(*element.Value)
	}
	if element.Key != nil {
		for i, field := range *element.Key {
			(*element.Key)[i].Value = asInteger(field.Value)
		}
	}
	return element
}

// asInteger respells a whole number, so that sets which have been through
// FieldsV1 meet equal elements that are spelt otherwise.
func asInteger(v value.Value) value.Value {
	switch {
	case !v.IsFloat() || float64(int64(v.AsFloat())) != v.AsFloat():
		return v
	case v.AsFloat() == 1<<53:
		return value.NewValueInterface(int64(1<<53 + 1))
	default:
		return value.NewValueInterface(int64(v.AsFloat()))
	}
}

func pathOf(names random.Path) fieldpath.Path {
	path := make(fieldpath.Path, len(names))
	for i, name := range names {
		path[i] = elementOf(name)
	}
	return path
}

func setOf(paths []random.Path) *fieldpath.Set {
	parsed := make([]fieldpath.Path, len(paths))
	for i, path := range paths {
		parsed[i] = pathOf(path)
	}
	return fieldpath.NewSet(parsed...)
}
