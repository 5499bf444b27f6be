package managedfields

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
)

// Pattern selects the paths that start with it.
type Pattern struct {
	text  string
	steps []fieldpath.PathElementMatcher
}

// ParsePattern reads a pattern as [fieldpath.ParsePattern] does. Conflict
// messages do not quote field names, so here a run of names also matches one
// name with dots in it: .metadata.labels.app.kubernetes.io/name finds the label.
// Blank text is refused, or an unset shell variable would select every field.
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

// MarshalText returns the text that the pattern was read from.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// UnmarshalText is [ParsePattern].
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePattern(string(text))
	return err
}

// Covers reports whether path is, or lies below, a path that p matches.
func (p Pattern) Covers(path fieldpath.Path) bool {
	for _, element := range path {
		if len(p.steps) == 0 {
			break
		}
		rest, ok := p.after(element)
		if !ok {
			return false
		}
		p = rest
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
		if !strings.HasPrefix(rest, *step.FieldName+".") {
			break
		}
		rest = rest[len(*step.FieldName)+1:]
	}
	return Pattern{}, false
}

// find calls found with each field at or below from that p matches. Unlike
// Covers it has the object, so it can also tell an item by its index.
func (p Pattern) find(from *Field, found func(*Field)) {
	if len(p.steps) == 0 {
		found(from)
		return
	}
	for i, child := range from.Children {
		rest, ok := p.after(child.Element)
		if !ok && holds[[]any](from) {
			rest, ok = p.after(fieldpath.IndexElement(i))
		}
		if ok {
			rest.find(child, found)
		}
	}
}

// selection is what some patterns select in one state of an object. Queries,
// edits and watches all go by it.
type selection struct {
	patterns []Pattern
	// matches are the fields at which a pattern ends; without patterns, the root.
	matches map[*Field]bool
	// paths are those of the matches. An atomic value stands in for a part of it.
	paths cursor.Owned
	// partsOfAtomic are the matches inside an atomic value that is not selected whole.
	partsOfAtomic []*Field
}

func (o *Ownership) selection(patterns []Pattern) selection {
	s := selection{patterns: patterns, matches: map[*Field]bool{o.Root: len(patterns) == 0}}
	var list pathList
	for _, pattern := range patterns {
		pattern.find(o.Root, func(match *Field) {
			s.matches[match] = true
			list.add(cmp.Or(match.within, match).Path())
			if match.within != nil {
				s.partsOfAtomic = append(s.partsOfAtomic, match)
			}
		})
	}
	s.partsOfAtomic = slices.DeleteFunc(s.partsOfAtomic, func(part *Field) bool { return s.reaches(part.within) })
	s.paths = cursor.Owned{Itself: s.matches[o.Root], Inside: fieldpath.NewSet(list.paths...)}
	return s
}

// reaches reports whether field is a match, or lies below one.
func (s selection) reaches(field *Field) bool {
	for field != nil && !s.matches[field] {
		field = field.Parent
	}
	return field != nil
}

// covers reports whether a path of managedFields is selected. It need not be in the object.
func (s selection) covers(path fieldpath.Path) bool {
	return s.paths.Covers(path) || slices.ContainsFunc(s.patterns, func(p Pattern) bool { return p.Covers(path) })
}

func exactPattern(path fieldpath.Path) Pattern {
	pattern := Pattern{text: fieldpath.FormatPath(path)}
	for _, element := range path {
		pattern.steps = append(pattern.steps, fieldpath.PathElementMatcher{PathElement: element})
	}
	return pattern
}
