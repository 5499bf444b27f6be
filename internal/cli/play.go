package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/internal/fixture/engine"
	"github.com/fieldmerge/fieldmerge/internal/render"
)

func init() { register(newPlayCommand) }

func newPlayCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play SCENARIO...",
		Short: "Try managers and schema changes on an object, step by step",
		Long: `Play runs scenarios from files, folders or - for standard input, and prints the
object and its owners after each step. It exits 1 if a step does not go as its
"expect" says; a step that expects no conflict or error must succeed.

A scenario names a merge schema or a CRD, and lists steps:

  format: 1
  schema: {file: crd.yaml}
  steps:
  - manager: alice
    apply: {spec: {size: 1}}
  - manager: bob
    apply: {spec: {size: 2}}
    expect:
      conflicts: {alice: [.spec.size]}

A step is an apply, forceApply, update, extractApply or changeSchema. It may
expect an object, owners, conflicts, error, changed, fieldsV1 or versions.`,
		Example: `  fieldmerge play examples/optional-key.yaml
  fieldmerge play scenarios/ -o json`,
		Args: cobra.MinimumNArgs(1),
	}
	out := addOutputFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.play(paths, out) }
	return cmd
}

func (a *app) play(paths []string, out *outputFlag) error {
	scenarios, err := fixture.ReadAll(a.reader.Documents(paths...))
	if err != nil {
		return err
	}
	var results []playedScenario
	var finding error
	for i, scenario := range scenarios {
		played, err := playScenario(scenario)
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.Name, err)
		}
		if !played.Passed {
			finding = errFinding
		}
		if results = append(results, played); out.forPeople() {
			if i > 0 {
				a.printf("\n")
			}
			a.printScenario(scenario, played)
		}
	}
	if !out.forPeople() {
		if err := out.format().Write(a.out, playedScenarios{results}); err != nil {
			return err
		}
	}
	return finding
}

type playedScenarios struct {
	Scenarios []playedScenario `json:"scenarios"`
}

type playedScenario struct {
	Name   string       `json:"name"`
	Passed bool         `json:"passed"`
	Steps  []playedStep `json:"steps"`
}

type playedStep struct {
	Action    fixture.Action `json:"action"`
	Manager   string         `json:"manager,omitempty"`
	Changed   bool           `json:"changed"`
	Object    any            `json:"object"`
	Owners    fixture.Paths  `json:"owners"`
	Conflicts fixture.Paths  `json:"conflicts,omitempty"`
	Error     string         `json:"error,omitempty"`
	// Failure says how the step differs from what was expected.
	Failure string `json:"failure,omitempty"`

	managers map[string]fixture.Entry
}

// playScenario goes on after a failed expectation, to show where it leads.
func playScenario(scenario *fixture.Scenario) (playedScenario, error) {
	played := playedScenario{Name: scenario.Name, Passed: true}
	state, err := scenario.Start(engine.New)
	if err != nil {
		return played, err
	}
	for _, step := range scenario.Steps {
		var got fixture.Outcome
		if state, got, err = state.Do(step); err != nil {
			return played, err
		}
		result := playedStep{
			Action: step.Action, Manager: step.Manager,
			Changed: got.Changed, Object: got.Object, Error: got.Error, managers: got.Managers,
		}
		if result.Owners, err = got.Owners(); err != nil {
			return played, err
		}
		if result.Conflicts, err = got.ConflictPaths(); err != nil {
			return played, err
		}
		if failure := step.Expect.Check(got); failure != nil {
			result.Failure, played.Passed = failure.Error(), false
		}
		played.Steps = append(played.Steps, result)
	}
	return played, nil
}

func (a *app) printScenario(scenario *fixture.Scenario, played playedScenario) {
	paint := a.painter().Paint
	a.printf("%s\n", paint(render.Bold, render.Escape(played.Name)))
	failures := 0
	for i, step := range played.Steps {
		a.printf("\n%s\n", paint(render.Cyan, render.Escape(scenario.StepName(i))))
		a.printStep(step, a.stepMasker(step.Object, scenario.Steps[i]))
		if step.Failure != "" {
			failures++
		}
	}
	if steps := render.Count(len(played.Steps), "step"); played.Passed {
		a.printf("\n%s\n", paint(render.Green, "passed: "+steps))
	} else {
		a.printf("\n%s\n", paint(render.Red, fmt.Sprintf("failed: %d of %s", failures, steps)))
	}
}

// stepMasker hides secrets if any of the objects that a step may show is a Secret.
func (a *app) stepMasker(stored any, step fixture.Step) render.Masker {
	for _, object := range []any{stored, step.Object, step.Expect.Object} {
		content, _ := object.(map[string]any)
		if masker := a.masker(content); masker != (render.Masker{}) {
			return masker
		}
	}
	return render.Masker{}
}

func (a *app) printStep(step playedStep, masker render.Masker) {
	paint := a.painter().Paint
	if len(step.Conflicts) > 0 {
		a.printPaths(paint(render.Yellow, "conflicts:"), step.Conflicts, step.managers)
	} else if step.Error != "" {
		a.printf("  %s %s\n", paint(render.Yellow, "error:"), render.Escape(masker.Message(step.Error)))
	}
	a.printf("  object:\n")
	for line := range strings.Lines(string(render.YAML(masker.Value(nil, step.Object)))) {
		a.printf("    %s", line)
	}
	a.printPaths("owners:", step.Owners, step.managers)

	failure := step.Failure
	if failure != "" && masker != (render.Masker{}) {
		failure = "not as expected; --show-secrets shows how"
	}
	for line := range strings.Lines(failure) {
		a.printf("  %s\n", paint(render.Red, "! "+render.Escape(strings.TrimSuffix(line, "\n"))))
	}
}

func (a *app) printPaths(heading string, paths fixture.Paths, managers map[string]fixture.Entry) {
	if len(paths) == 0 {
		heading += " none"
	}
	a.printf("  %s\n", heading)
	for _, manager := range slices.Sorted(maps.Keys(paths)) {
		operation := "Update"
		if managers[manager].Applied {
			operation = "Apply"
		}
		a.printf("    %s (%s, %s)\n", render.Escape(manager), operation, render.Escape(managers[manager].Version))
		for _, path := range paths[manager] {
			a.printf("      %s\n", render.Escape(path))
		}
	}
}
