package selector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/words"
)

// NoMatchError reports a term that names no resource of a catalog.
type NoMatchError struct {
	// Term is the term as it was given.
	Term string
	// Suggestions are terms close to it that do name resources.
	Suggestions []string
}

func (e *NoMatchError) Error() string {
	text := fmt.Sprintf("no resource type, category or group is named %q", e.Term)
	if len(e.Suggestions) > 0 {
		text += "; did you mean " + strings.Join(e.Suggestions, " or ") + "?"
	}
	return text
}

func (c Catalog) noMatch(term string) *NoMatchError {
	name, _, _ := strings.Cut(strings.ToLower(term), ".")
	if name == "*" {
		return &NoMatchError{Term: term}
	}
	if elsewhere := c.named(name); len(elsewhere) > 0 {
		return &NoMatchError{Term: term, Suggestions: elsewhere.distinct(func(r Resource) string {
			return name + "." + r.Version + "." + groupName(r.Group)
		})}
	}
	var names []string
	for _, r := range c {
		names = slices.Concat(names, []string{r.Plural, r.Singular}, r.ShortNames, r.Categories)
	}
	err := &NoMatchError{Term: term}
	if near, found := words.Nearest(name, names); found {
		err.Suggestions = []string{near}
	}
	return err
}
