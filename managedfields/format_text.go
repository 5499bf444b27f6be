package managedfields

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// String gives the outcome, and then a line for each refusal, change, warning and cure. Like
// the other texts here it is for logs, shows the values of Secrets, and may change.
func (p Plan) String() string {
	lines := []string{fmt.Sprintf("%s %s: %s", p.identity.Kind, path.Join(p.identity.Namespace, p.identity.Name), p.Outcome)}
	for _, refusal := range p.Refusals {
		lines = append(lines, refusal.String())
	}
	lines = append(lines, each(p.Changes, Change.String)...)
	for _, w := range p.Warnings {
		lines = append(lines, "warning "+strings.TrimPrefix(fieldpath.FormatPath(w.Path)+": "+w.Message, ": "))
	}
	if p.Cure != nil {
		lines = append(lines, "cure: "+p.Cure.String())
	}
	if p.NoCure != "" {
		lines = append(lines, "no cure: "+p.NoCure)
	}
	return strings.Join(lines, "\n  ")
}

// String gives the steps, and what the next apply then does.
func (c Cure) String() string {
	var steps []string
	fields := func(patterns []Pattern) string {
		return cmp.Or(strings.Join(each(patterns, Pattern.String), ", "), "the fields")
	}
	if t := c.Transfer; t != nil {
		givers := each(t.From, strconv.Quote)
		if t.Unowned {
			givers = append(givers, "nobody")
		}
		receiver := "to " + strconv.Quote(t.To)
		if t.InPlace {
			receiver = "in place"
		}
		steps = append(steps, fmt.Sprintf("transfer %s of %s %s", fields(t.Patterns), strings.Join(givers, ", "), receiver))
	}
	if f := c.Forget; f != nil {
		steps = append(steps, fmt.Sprintf("forget %s of %s", fields(f.Patterns), cmp.Or(words.Quoted(f.Managers), "the entries at fault")))
	}
	for _, path := range c.Omit {
		steps = append(steps, "omit "+fieldpath.FormatPath(path))
	}
	for _, effect := range c.Effects {
		steps = append(steps, "then "+effect.String())
	}
	return strings.Join(steps, "; ")
}

// String returns such text as: taken .spec.replicas: 5 → 2 (force; "autoscaler").
func (c Change) String() string {
	text := string(c.Action) + " " + fieldpath.FormatPath(c.Path) + valuesText(c.Old, c.New)
	notes := strings.Trim(string(c.Reason)+"; "+strings.Join(each(c.Owners, Entry.String), ", "), "; ")
	if notes != "" {
		text += " (" + notes + ")"
	}
	return text
}

// String names the field and the cause.
func (r Refusal) String() string { return "refused " + fieldpath.FormatPath(r.Path) + ": " + r.Message }

// String returns such text as: modified .spec.replicas: 5 → 2.
func (d Difference) String() string {
	if cmp.Or(d.Old, d.New) == nil {
		return string(d.Type)
	}
	return strings.TrimSpace(string(d.Type)+" "+fieldpath.FormatPath(d.Path())) + valuesText(d.Old, d.New)
}

// String returns the path and the value.
func (f Field) String() string { return fieldpath.FormatPath(f.Path()) + valuesText(&f, nil) }

func valuesText(before, after *Field) string {
	var texts []string
	for _, field := range []*Field{before, after} {
		if field == nil {
			continue
		}
		if text, _ := json.Marshal(field.Value); len(texts) == 0 || texts[0] != string(text) {
			texts = append(texts, string(text))
		}
	}
	return strings.TrimSuffix(": "+strings.Join(texts, " → "), ": ")
}
