package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// Checked is what a change of schema does to one object.
type Checked struct {
	Object   *manifest.Object
	Findings []evolve.Finding
}

// Evolution is the report of evolve.
type Evolution struct {
	Output
	records           *term.Stream
	unsafe, warnings  int
	checked, affected int
}

// evolutionRecord has an empty Object for a finding about the schemas.
type evolutionRecord struct {
	Severity evolve.Severity `json:"severity"`
	Rule     evolve.Rule     `json:"rule"`
	Path     string          `json:"path"`
	Object   string          `json:"object"`
	Manager  string          `json:"manager"`
	Message  string          `json:"message"`
}

// NewEvolution starts the report with the findings about the schemas.
func NewEvolution(o Output, findings []evolve.Finding) (*Evolution, error) {
	r := &Evolution{Output: o, records: o.encoding().List(o.Out, "findings")}
	title := func(f evolve.Finding) string { return strings.TrimSpace(f.Kind + " " + f.APIVersion) }
	for _, group := range runs(findings, func(a, b evolve.Finding) bool { return title(a) == title(b) }) {
		if err := r.group(title(group[0]), "", group); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Add prints the findings about one object.
func (r *Evolution) Add(c Checked) error {
	r.checked++
	if len(c.Findings) == 0 {
		return nil
	}
	r.affected++
	return r.group("", c.Object.ID().String(), c.Findings)
}

// group prints the findings about one kind's schema, or else about one object.
func (r *Evolution) group(kind, obj string, findings []evolve.Finding) error {
	for _, f := range findings {
		if isUnsafe(f) {
			r.unsafe++
		} else {
			r.warnings++
		}
	}
	if r.ForPeople() {
		return r.print(r.bold(cmp.Or(obj, kind, "Schema")) + "\n" + r.findingsText(findings, "") + "\n")
	}
	for _, f := range findings {
		if obj == "" {
			f.Message = strings.TrimPrefix(fmt.Sprintf("%s: %s. On upgrade: %s. On downgrade: %s.", kind, f.Message, f.Upgrade, f.Downgrade), ": ")
		}
		if err := r.records.Add(&evolutionRecord{f.Severity, f.Rule, f.Path, obj, f.Manager, f.Message}); err != nil {
			return err
		}
	}
	return nil
}

// Close reports anything unsafe as a finding.
func (r *Evolution) Close(int) (bool, error) {
	if !r.ForPeople() {
		return r.unsafe > 0, r.records.Close()
	}
	total := "Nothing that matters to merging has changed"
	if r.unsafe+r.warnings > 0 {
		total = fmt.Sprintf("%d unsafe, %s", r.unsafe, words.Count(r.warnings, "warning"))
	}
	if r.checked > 0 {
		total += fmt.Sprintf("; %d of %s affected", r.affected, words.Count(r.checked, "object"))
	}
	r.Printf("%s.\n", total)
	return r.unsafe > 0, nil
}

func isUnsafe(f evolve.Finding) bool { return f.Severity == evolve.SeverityUnsafe }

// findingsText labels each finding with its severity, unless a label is given.
func (o Output) findingsText(findings []evolve.Finding, label string) string {
	const indent = "           "
	var text strings.Builder
	painter := o.Painter()
	for _, f := range findings {
		style := term.Yellow
		if label != "" {
			style = term.Green
		} else if f.Severity == evolve.SeverityUnsafe {
			style = term.Red
		}
		head := []string{"", painter.Paint(style, term.Pad(cmp.Or(label, string(f.Severity)), len(evolve.SeverityWarning))), string(f.Rule)}
		if f.Path != "" {
			head = append(head, painter.Paint(term.Cyan, term.Escape(f.Path)))
		}
		if f.Manager != "" {
			head = append(head, "manager "+strconv.Quote(f.Manager))
		}
		text.WriteString(strings.Join(head, "  ") + "\n" + term.Wrap(term.Escape(f.Message), indent, o.Columns()))
		if f.Upgrade != "" {
			text.WriteString(term.Wrap("upgrade: "+f.Upgrade, indent, o.Columns()) + term.Wrap("downgrade: "+f.Downgrade, indent, o.Columns()))
		}
	}
	return text.String()
}

// FindingLine puts a finding about an object on one line, for standard error.
func FindingLine(f evolve.Finding) string {
	var parts []string
	if f.Manager != "" {
		parts = append(parts, "manager "+strconv.Quote(f.Manager))
	}
	if f.Path != "" {
		parts = append(parts, f.Path)
	}
	return strings.Join(append(parts, f.Message), ": ")
}
