package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
)

// repairEdit is an edit that may have been refused.
type repairEdit struct {
	edit
	// refusal holds the reasons why the object cannot be repaired.
	refusal []evolve.Finding
}

func (c *evolveCommand) repair(ctx context.Context, args []string) error {
	defer c.writer.close()
	if err := c.checkInstalled(ctx, args); err != nil {
		return err
	}
	for _, f := range c.change.Findings() {
		if f.Rule == evolve.RuleKeyRefused {
			c.app.warnf("%s %s: %s: %s", f.Kind, f.APIVersion, findingLine(f), f.Upgrade)
		}
	}
	printer, refused := c.app.newEditPrinter(c.output, c.writer), 0
	for result, err := range parallel.Map(c.covered(ctx, args), c.repairOne) {
		if err != nil && result.object == nil {
			return err
		}
		if err != nil {
			printer.fail(result.object, err)
			continue
		}
		if result.refusal != nil {
			refused++
			printer.failed++
		}
		if err := printer.add(result.edit); err != nil {
			return err
		}
	}
	c.explain()
	if err := printer.close(); err != nil {
		return err
	}
	if refused > 0 && c.output.forPeople() {
		c.app.printf("%d of %s cannot be repaired.\n", refused, render.Count(printer.objects, "object"))
	}
	if err := c.writer.commit(ctx, c.output, c.repairAgain); err != nil || refused == 0 {
		return err
	}
	return errFinding
}

func (c *evolveCommand) repairOne(object *manifest.Object) (repairEdit, error) {
	result := repairEdit{edit: edit{object: object}}
	repair, err := c.change.Repair(object.Content)
	if err != nil {
		return result, err
	}
	result.changed = repair.Object
	prefix := ""
	if slices.ContainsFunc(repair.Remaining, isUnsafe) {
		result.refusal, prefix = repair.Remaining, "left alone: "
	}
	if c.output.forPeople() {
		result.summary = c.app.findingsText(repair.Mended, "mended") + c.app.findingsText(repair.Remaining, "")
		if result.refusal != nil {
			result.summary += "  The object is left alone.\n"
		}
		return result, nil
	}
	for _, f := range repair.Remaining {
		result.warnings = append(result.warnings, prefix+findingLine(f))
	}
	return result, nil
}

// repairAgain is for an object that someone has written since it was listed.
func (c *evolveCommand) repairAgain(object *manifest.Object) (edit, error) {
	result, err := c.repairOne(object)
	if result.refusal != nil {
		err = errors.New("it can no longer be repaired: " + findingLine(result.refusal[0]))
	}
	return result.edit, err
}

// checkInstalled refuses to write paths that the cluster's schema does not use
// yet: that would orphan them. Entries can leave a version before it goes.
func (c *evolveCommand) checkInstalled(ctx context.Context, args []string) error {
	if !c.writer.enabled || c.after.MergeSchema() != nil {
		return nil
	}
	served, err := c.source.clusterSchemas(ctx, args)
	if err != nil {
		return err
	}
	pending, err := evolve.Compare(served, c.after)
	if err != nil {
		c.app.warnf("cannot tell whether the cluster has the new schema: %v", err)
		return nil
	}
	stillToCome := pending.Findings()
	for _, f := range c.change.Findings() {
		samePlace := func(other evolve.Finding) bool {
			return other.Kind == f.Kind && other.APIVersion == f.APIVersion && other.Path == f.Path && other.Rule == f.Rule
		}
		if f.Severity == evolve.SeverityUnsafe && f.Rule != evolve.RuleVersionRemoved && slices.ContainsFunc(stillToCome, samePlace) {
			return withHint(fmt.Errorf("the cluster still has the old schema of %s %s at %s", f.Kind, f.APIVersion, f.Path),
				"install the new schema first: until then, repaired paths would match nothing")
		}
	}
	return nil
}

func isUnsafe(f evolve.Finding) bool { return f.Severity == evolve.SeverityUnsafe }
