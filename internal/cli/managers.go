package cli

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newManagersCommand) }

type managersCommand struct {
	*survey
	output *outputFlag
	clock  *nowFlag

	totals   map[string]*managerTotal
	findings []objectFinding
}

// managerTotal sums up one manager over all objects.
type managerTotal struct {
	operations            map[string]bool
	objects, sole, shared int
	latest                time.Time
}

type objectFinding struct {
	id                           manifest.ID
	apiVersion                   string
	rule, manager, message, cure string
}

func newManagersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "managers [TYPE [NAME...] | TYPE/NAME...] [-f FILE]",
		Short: "Audit the managers of many objects",
		Long: `List each manager with its objects, the fields that it owns alone and with
others, and the age of its latest change.

Then list the findings, each with the command that cures it: managers left over
from client-side apply, paths that match nothing, versions that no longer exist
and damaged entries. The exit code is 1 if there is any. The versions of a custom
resource are known only from its CRD.`,
		Example: `  kubectl get all,configmaps -A -o yaml --show-managed-fields > dump.yaml
  fieldmerge managers -f dump.yaml

  # With the CRDs, and for a program.
  fieldmerge managers -f dump.yaml --schema crds.yaml -o json

  # One team's objects in the cluster.
  fieldmerge managers all -A -l team=a`,
		Args: cobra.ArbitraryArgs,
	}
	c := &managersCommand{survey: a.addSurvey(cmd), output: addOutputFlag(cmd), clock: addNowFlag(cmd), totals: map[string]*managerTotal{}}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), args) }
	return cmd
}

type objectAudit struct {
	*manifest.Object
	usage    []managedfields.Usage
	findings []managedfields.Finding
}

func (c *managersCommand) run(ctx context.Context, args []string) error {
	for audit, err := range parallel.Map(c.subjects(ctx, args), auditObject) {
		if err != nil {
			return err
		}
		for _, usage := range audit.usage {
			c.sum(usage)
		}
		for _, finding := range audit.findings {
			c.findings = append(c.findings, objectFinding{
				id: audit.ID(), apiVersion: audit.APIVersion(),
				rule: string(finding.Rule), manager: finding.Manager, message: finding.Message, cure: c.cure(audit.Object, finding),
			})
		}
	}
	c.explain()
	if c.output.forPeople() {
		c.print()
	} else if err := c.output.format().Write(c.app.out, c.record()); err != nil {
		return err
	}
	if len(c.findings) > 0 {
		return errFinding
	}
	return nil
}

func auditObject(s subject) (objectAudit, error) {
	ownership := managedfields.Owners(s.Content, s.catalog)
	return objectAudit{s.Object, ownership.Usage(), ownership.Audit()}, nil
}

func (c *managersCommand) sum(usage managedfields.Usage) {
	total := c.totals[usage.Manager]
	if total == nil {
		total = &managerTotal{operations: map[string]bool{}}
		c.totals[usage.Manager] = total
	}
	total.objects++
	total.sole += usage.Sole
	total.shared += usage.Shared
	for _, entry := range usage.Entries {
		total.operations[operationText(entry)] = true
		if entry.Time.After(total.latest) {
			total.latest = entry.Time
		}
	}
}

// cure returns the command that cures a finding, in the place where it was found.
func (c *managersCommand) cure(object *manifest.Object, finding managedfields.Finding) string {
	var words []string
	option := func(name, value string) {
		if value != "" {
			words = append(words, name, value)
		}
	}
	if transfer := finding.Transfer; transfer != nil {
		words = slices.Concat([]string{"transfer"}, c.source.arguments(object), []string{"--from", transfer.From[0], "--to", transfer.To})
		option("--subresource", transfer.Subresource)
	} else {
		forget := finding.Forget
		words = append([]string{"forget"}, c.source.arguments(object)...)
		for _, manager := range forget.Managers {
			words = append(words, "--manager", manager)
		}
		option("--api-version", forget.APIVersion)
		for _, pattern := range forget.Patterns {
			option("--field", pattern.String())
		}
		if forget.Damaged {
			words = append(words, "--damaged")
		}
	}
	if len(c.source.files) == 0 {
		words = append(words, "--write")
	}
	return c.app.name + " " + render.Command(words...)
}

func (c *managersCommand) print() {
	painter := c.app.painter()
	var table render.Table
	header := []string{"MANAGER", "OPERATIONS", "OBJECTS", "SOLE", "SHARED", "AGE"}
	for i := range header {
		header[i] = painter.Paint(render.Bold, header[i])
	}
	table.Row(header...)
	for _, name := range slices.Sorted(maps.Keys(c.totals)) {
		total := c.totals[name]
		table.Row(painter.Paint(render.Cyan, managerText(name)), strings.Join(slices.Sorted(maps.Keys(total.operations)), ", "),
			strconv.Itoa(total.objects), strconv.Itoa(total.sole), strconv.Itoa(total.shared), render.Age(total.latest, c.clock.now()))
	}
	if len(c.totals) > 0 {
		c.app.printf("%s\n", table.String())
	}
	for _, finding := range c.findings {
		c.app.printf("%s: %s\n%s  cure: %s\n\n", painter.Paint(render.Bold, render.Escape(finding.id.String())), painter.Paint(render.Yellow, finding.rule),
			wrap(render.Escape(finding.message), "  ", c.app.columns()), painter.Paint(render.Green, finding.cure))
	}
	c.app.printf("%s, %s, %s.\n", render.Count(c.objects, "object"), render.Count(len(c.totals), "manager"), render.Count(len(c.findings), "finding"))
	if len(c.findings) > 0 && len(c.source.files) > 0 {
		c.app.printf("With -f a cure is only shown. To change the cluster, put --write in its place.\n")
	}
}

// wrap breaks text between words into indented lines, if the width is known.
func wrap(text, indent string, columns int) string {
	var b strings.Builder
	used := 0
	for word := range strings.SplitSeq(text, " ") {
		switch {
		case used == 0:
			word = indent + word
		case columns > 0 && used+1+render.Width(word) > columns:
			b.WriteByte('\n')
			word, used = indent+word, 0
		default:
			word = " " + word
		}
		b.WriteString(word)
		used += render.Width(word)
	}
	return b.String() + "\n"
}

func (c *managersCommand) record() map[string]any {
	managers, findings := []any{}, []any{}
	for _, name := range slices.Sorted(maps.Keys(c.totals)) {
		total := c.totals[name]
		var operations []any
		for _, operation := range slices.Sorted(maps.Keys(total.operations)) {
			operations = append(operations, operation)
		}
		managers = append(managers, map[string]any{
			"manager": name, "operations": operations, "time": timeRecord(total.latest),
			"objects": int64(total.objects), "sole": int64(total.sole), "shared": int64(total.shared),
		})
	}
	for _, f := range c.findings {
		findings = append(findings, map[string]any{
			"apiVersion": f.apiVersion, "kind": f.id.Kind, "namespace": f.id.Namespace, "name": f.id.Name,
			"rule": f.rule, "manager": f.manager, "message": f.message, "cure": f.cure,
		})
	}
	return map[string]any{"managers": managers, "findings": findings}
}
