package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
)

// findingPrinter prints the findings of evolve as they come.
type findingPrinter struct {
	app *app
	// records is nil in output for people.
	records           *render.Stream
	unsafe, warnings  int
	checked, affected int
}

func (c *evolveCommand) newFindingPrinter() *findingPrinter {
	p := &findingPrinter{app: c.app}
	if !c.output.forPeople() {
		p.records = c.output.format().List(c.app.out, "findings")
	}
	return p
}

func (p *findingPrinter) schemas(findings []evolve.Finding) error {
	title := func(f evolve.Finding) string { return strings.TrimSpace(f.Kind + " " + f.APIVersion) }
	start := 0
	for i, finding := range findings {
		if i+1 < len(findings) && title(findings[i+1]) == title(finding) {
			continue
		}
		if err := p.group(title(finding), "", findings[start:i+1]); err != nil {
			return err
		}
		start = i + 1
	}
	return nil
}

func (p *findingPrinter) object(object *manifest.Object, findings []evolve.Finding) error {
	p.checked++
	if len(findings) == 0 {
		return nil
	}
	p.affected++
	return p.group("", object.ID().String(), findings)
}

// group prints the findings about one kind's schema, or else about one object.
func (p *findingPrinter) group(kind, object string, findings []evolve.Finding) error {
	for _, f := range findings {
		if f.Severity == evolve.SeverityUnsafe {
			p.unsafe++
		} else {
			p.warnings++
		}
		if p.records == nil {
			continue
		}
		message := f.Message
		if object == "" {
			message = strings.TrimPrefix(fmt.Sprintf("%s: %s. On upgrade: %s. On downgrade: %s.", kind, message, f.Upgrade, f.Downgrade), ": ")
		}
		if err := p.records.Add(map[string]any{
			"severity": string(f.Severity), "rule": string(f.Rule), "path": f.Path,
			"object": object, "manager": f.Manager, "message": message,
		}); err != nil {
			return err
		}
	}
	if p.records != nil {
		return nil
	}
	title := p.app.painter().Paint(render.Bold, render.Escape(cmp.Or(object, kind, "Schema")))
	_, err := p.app.out.WriteString(title + "\n" + p.app.findingsText(findings, "") + "\n")
	return err
}

func (p *findingPrinter) close() error {
	if p.records != nil {
		if err := p.records.Close(); err != nil {
			return err
		}
	} else {
		p.printTotal()
	}
	if p.unsafe > 0 {
		return errFinding
	}
	return nil
}

func (p *findingPrinter) printTotal() {
	total := "Nothing that matters to merging has changed"
	if p.unsafe+p.warnings > 0 {
		total = fmt.Sprintf("%d unsafe, %s", p.unsafe, render.Count(p.warnings, "warning"))
	}
	if p.checked > 0 {
		total += fmt.Sprintf("; %d of %s affected", p.affected, render.Count(p.checked, "object"))
	}
	p.app.printf("%s.\n", total)
}

// findingsText labels each finding with its severity, unless a label is given.
func (a *app) findingsText(findings []evolve.Finding, label string) string {
	const indent = "           "
	var text strings.Builder
	painter := a.painter()
	for _, f := range findings {
		style := render.Yellow
		if label != "" {
			style = render.Green
		} else if f.Severity == evolve.SeverityUnsafe {
			style = render.Red
		}
		head := []string{"", painter.Paint(style, render.Pad(cmp.Or(label, string(f.Severity)), len(evolve.SeverityWarning))), string(f.Rule)}
		if f.Path != "" {
			head = append(head, painter.Paint(render.Cyan, render.Escape(f.Path)))
		}
		if f.Manager != "" {
			head = append(head, "manager "+strconv.Quote(f.Manager))
		}
		text.WriteString(strings.Join(head, "  ") + "\n" + wrap(render.Escape(f.Message), indent, a.columns()))
		if f.Upgrade != "" {
			text.WriteString(wrap("upgrade: "+f.Upgrade, indent, a.columns()) + wrap("downgrade: "+f.Downgrade, indent, a.columns()))
		}
	}
	return text.String()
}

// findingLine puts a finding about an object on one line, for standard error.
func findingLine(f evolve.Finding) string {
	var parts []string
	if f.Manager != "" {
		parts = append(parts, "manager "+strconv.Quote(f.Manager))
	}
	if f.Path != "" {
		parts = append(parts, f.Path)
	}
	return strings.Join(append(parts, f.Message), ": ")
}
