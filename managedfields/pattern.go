package managedfields

import (
	"errors"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// Pattern selects the paths that start with it.
type Pattern struct {
	text  string
	steps []fieldpath.PathElementMatcher
}

// ParsePattern reads a pattern as [fieldpath.ParsePattern] does. Conflict
// messages do not quote field names, so here a run of names also matches one
// name with dots in it: .metadata.labels.app.kubernetes.io/name finds the label.
// Blank text is refused, lest an unset variable select every field.
func ParsePattern(text string) (Pattern, error) {
	if strings.TrimSpace(text) == "" {
		return Pattern{}, errors.New("the path is empty")
	}
	steps, err := fieldpath.ParsePattern(text)
	if err == nil {
		return Pattern{text: text, steps: steps}, nil
	}
	if !strings.Contains(text, "..") || strings.ContainsAny(text, `[]"`) {
		return Pattern{}, err
	}
	// A name that starts with a dot, as in .data..dockerconfigjson.
	pattern := Pattern{text: text}
	for name := range strings.SplitSeq(strings.TrimPrefix(text, "."), ".") {
		pattern.steps = append(pattern.steps, fieldpath.PathElementMatcher{PathElement: fieldpath.FieldNameElement(name)})
	}
	return pattern, nil
}

// String returns the text that the pattern was read from.
func (p Pattern) String() string { return p.text }

// Covers reports whether path is, or lies below, a path that p matches.
func (p Pattern) Covers(path fieldpath.Path) bool {
	for _, element := range path {
		if len(p.steps) == 0 {
			break
		}
		var ok bool
		if p, ok = p.after(element); !ok {
			return false
		}
	}
	return len(p.steps) == 0
}

// after returns what is left of a non-empty pattern once element has matched.
func (p Pattern) after(element fieldpath.PathElement) (Pattern, bool) {
	if first := p.steps[0]; first.Wildcard || first.PathElement.Equals(element) {
		return Pattern{steps: p.steps[1:]}, true
	}
	if element.FieldName == nil {
		return Pattern{}, false
	}
	rest := *element.FieldName
	for i, step := range p.steps {
		if step.Wildcard || step.FieldName == nil {
			break
		}
		if rest == *step.FieldName {
			return Pattern{steps: p.steps[i+1:]}, true
		}
		var ok bool
		if rest, ok = strings.CutPrefix(rest, *step.FieldName+"."); !ok {
			break
		}
	}
	return Pattern{}, false
}

// mark adds the fields below from that p matches to matched.
func (p Pattern) mark(from *Field, matched map[*Field]bool) {
	if len(p.steps) == 0 {
		matched[from] = true
		return
	}
	_, inList := from.Value.([]any)
	for i, child := range from.Children {
		rest, ok := p.after(child.Element)
		if !ok && inList {
			rest, ok = p.after(fieldpath.IndexElement(i))
		}
		if ok {
			rest.mark(child, matched)
		}
	}
}

// coversAny is true of every path if there are no patterns.
func coversAny(patterns []Pattern, path fieldpath.Path) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Covers(path) })
}

func exactPattern(path fieldpath.Path) Pattern {
	pattern := Pattern{text: fieldpath.FormatPath(path)}
	for _, element := range path {
		pattern.steps = append(pattern.steps, fieldpath.PathElementMatcher{PathElement: element})
	}
	return pattern
}
