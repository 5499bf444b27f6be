package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/nearest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newOwnersCommand) }

type ownersCommand struct {
	*survey
	query  managedfields.Query
	output *outputFlag
	clock  *nowFlag
}

func newOwnersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "owners [TYPE [NAME...] | TYPE/NAME...] [-f FILE]",
		Short: "Show who owns each field",
		Long: `Show objects with the owners of each line in the margin: the manager, its
operation and subresource, and how long ago it last changed the object.

With --field, --manager or --unowned, list only those fields, from any number
of objects. No schema is needed; where there is one, it tells which values are
atomic.`,
		Example: `  # Annotate a saved object.
  kubectl get deploy web -o yaml --show-managed-fields > web.yaml
  fieldmerge owners -f web.yaml

  # Who sets the replicas and the images?
  fieldmerge owners -f dump.yaml --field .spec.replicas
  fieldmerge owners -f dump.yaml --field '.spec.template.spec.containers[*].image'

  # What has been edited by hand?
  fieldmerge owners -f dump.yaml --manager kubectl-edit -o json

  # Ask the cluster.
  fieldmerge owners deploy/web -n shop

  # Follow changes of ownership, and see who fights over a field.
  fieldmerge owners deploy -A --watch`,
		Args: cobra.ArbitraryArgs,
	}
	c := &ownersCommand{survey: a.addSurvey(cmd), output: addOutputFlag(cmd), clock: addNowFlag(cmd)}
	addPatternsFlag(cmd, &c.query.Patterns, "only fields at or below this path, as a conflict message prints it")
	cmd.Flags().StringArrayVar(&c.query.Managers, "manager", nil, "only the fields of the manager with this `name` (repeats)")
	cmd.Flags().BoolVar(&c.query.Unowned, "unowned", false, "only the fields that nobody owns")
	c.completeFromFiles(cmd, "manager")
	watch := cmd.Flags().BoolP("watch", "w", false, "print each change of ownership in the cluster as it happens")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *watch {
			w := &ownersWatch{app: a, source: c.source, output: c.output, now: c.clock, query: c.query}
			return w.run(cmd.Context(), args)
		}
		return c.run(cmd.Context(), args)
	}
	return cmd
}

// ownersAnswer has text for people or a record for programs, or neither if the
// query selects nothing in the object.
type ownersAnswer struct {
	subject
	ownership *managedfields.Ownership
	text      string
	record    map[string]any
}

func (c *ownersCommand) run(ctx context.Context, args []string) error {
	records, separator := c.output.format().Items(c.app.out), "---\n"
	if c.isQuery() {
		separator = "\n"
	}
	answered := 0
	var paths []string
	for answer, err := range parallel.Map(c.subjects(ctx, args), c.answer) {
		if err != nil {
			return err
		}
		c.app.warnOfDamage(answer.Object, answer.ownership)
		switch {
		case answer.record != nil:
			err = records.Add(answer.record)
		case answer.text == "":
			paths = samplePaths(paths, answer.ownership)
			continue
		case answered > 0:
			_, err = c.app.out.WriteString(separator + answer.text)
		default:
			_, err = c.app.out.WriteString(answer.text)
		}
		if answered++; err != nil {
			return err
		}
	}
	c.explain(c.query.Managers...)
	if answered == 0 && c.objects > 0 {
		c.app.notef("no field matches%s", suggestPath(c.query.Patterns, paths))
	}
	if c.output.forPeople() {
		return nil
	}
	return records.Close()
}

func (c *ownersCommand) isQuery() bool {
	return len(c.query.Patterns) > 0 || len(c.query.Managers) > 0 || c.query.Unowned
}

func (c *ownersCommand) answer(s subject) (ownersAnswer, error) {
	answer := ownersAnswer{subject: s, ownership: managedfields.Owners(s.Content, s.catalog)}
	printer := ownersPrinter{c.app.newMargin(s.APIVersion(), c.clock.now()), c.app.masker(s.Content)}
	if c.output.forPeople() && !c.isQuery() {
		printer.document(answer.ownership)
		answer.text = printer.String()
		return answer, nil
	}
	switch fields := answer.ownership.Select(c.query); {
	case len(fields) == 0 && c.isQuery():
	case c.output.forPeople():
		printer.selection(s.ID().String(), fields)
		answer.text = printer.String()
	default:
		records := make([]any, len(fields))
		for i, field := range fields {
			path := field.Path()
			records[i] = map[string]any{
				"path": fieldpath.FormatPath(path), "value": printer.masker.Value(path, field.Value), "owners": ownerRecords(field.Owners),
			}
		}
		answer.record = identityRecord(s.Object)
		answer.record["fields"] = records
	}
	return answer, nil
}

// samplePaths adds an object's paths to those kept for suggestions, up to a bound.
func samplePaths(paths []string, ownership *managedfields.Ownership) []string {
	const enough = 2000
	if len(paths) < enough {
		fields := ownership.Select(managedfields.Query{})
		for _, field := range fields[:min(len(fields), enough)] {
			paths = append(paths, fieldpath.FormatPath(field.Path()))
		}
	}
	return paths
}

// suggestPath returns the end of a sentence, if a lone pattern looks mistyped.
func suggestPath(patterns []managedfields.Pattern, paths []string) string {
	if len(patterns) != 1 || strings.Contains(patterns[0].String(), "*") {
		return ""
	}
	for _, text := range paths {
		if path, err := fieldpath.ParsePath(text); err == nil && patterns[0].Covers(path) {
			return ""
		}
	}
	if meant, ok := nearest.Name(patterns[0].String(), paths); ok {
		return "; did you mean " + meant + "?"
	}
	return ""
}
