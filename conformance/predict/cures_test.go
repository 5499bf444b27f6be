package predict

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var handOvers = flag.Uint64("predict.handovers", 60, "how many random hand-overs between tools to cure")

var build = sync.OnceValues(func() (string, error) {
	repository, err := filepath.Abs("../..")
	if err != nil {
		return "", err
	}
	return gocmd.BuildCommand(repository, "predict")
})

// TestEveryPrintedCureWorks hands objects from one tool to the applier "gitops", which then
// edits its manifest. Each command that apply or managers prints is run as printed.
func TestEveryPrintedCureWorks(t *testing.T) {
	file := readYAML(t, "testdata/templates.yaml")
	var templates []node
	for _, template := range object.Maps(file, "kinds") {
		if conditionsOfControllers[object.Kind(template)] == 0 { // A controller's write would pass for a cure's.
			templates = append(templates, slices.Repeat([]node{template}, weightOf(template)*weightOf(template))...)
		}
	}
	var crds []node
	for i := range min(*handOvers/20+1, 20) {
		crds = append(crds, dice{rand.New(rand.NewPCG(*firstSeed+i, 1))}.crd(fmt.Sprintf("cures%d.example.test", i)))
		testserver.Shared(t).InstallCRD(t, crds[i])
	}
	counts := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*handOvers; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h := handOver{client: newClient(t), dice: dice{rand.New(rand.NewPCG(seed, 2))}, catalog: oldestRelease(t), counts: counts, dir: t.TempDir()}
			name := fmt.Sprint("cured-", seed)
			if h.createNamespace(name); seed%4 == 0 {
				h.ofCustomKind(pick(h.dice, crds...), name)
			} else {
				h.fresh = builtinHistory{dice: h.dice, name: name, template: pick(h.dice, templates...), metadata: object.Map(file, "metadata")}.fresh
			}
			h.run(name)
		})
	}
	t.Log(counts)
	if counts["applies: cured"] < int(*handOvers)/4 || counts["findings: cured"] < int(*handOvers)/8 {
		t.Errorf("the histories show little: %v", counts)
	}
}

const heir = "gitops"

type handOver struct {
	client
	dice
	catalog *openapi.Catalog
	crd     node
	fresh   func() node
	counts  map[string]int

	kind                     *openapi.Kind
	dir, namespace, location string
}

func (h *handOver) ofCustomKind(crd node, name string) {
	custom, err := openapi.FromCRD(crd)
	must(h.T, err)
	h.catalog, h.crd = openapi.Join(h.catalog, custom), crd
	chosen := pick(h.dice, custom.Kinds()...)
	kind, err := custom.Lookup(chosen.APIVersion(), chosen.Kind)
	must(h.T, err)
	h.fresh = func() node { return (&history{dice: h.dice, name: name}).manifest(kind) }
}

func (h *handOver) run(namespace string) {
	manifest := h.fresh()
	var err error
	h.kind, err = h.catalog.Lookup(object.APIVersion(manifest), object.Kind(manifest))
	must(h.T, err)
	h.namespace, h.location = namespace, locate(h.kind, namespace, object.String(manifest, "metadata", "name"))
	defer h.remove(h.location)
	former, op := pick(h.dice, "helm", "velero", "kubectl-client-side-apply", heir, "former-name"), "update"
	if former == "former-name" {
		op = "apply"
	}
	for tries := 0; h.write(op, former, manifest, false).Result == nil; manifest = h.fresh() {
		if tries++; tries == 20 {
			h.Skip("the server takes no object of this kind")
		}
	}
	var accepted node
	for number := range 8 {
		next := object.Clone(manifest)
		for range h.IntN(min(2+number, 4)) {
			h.edit(next, h.fresh())
		}
		switch live := h.get(h.location); {
		case live == nil:
			return
		case h.oneIn(8):
			h.edit(live, h.fresh())
			h.write("update", pick(h.dice, "editor", heir), live, false)
		case number > 4 && h.oneIn(3) && object.Has(live, "metadata", "finalizers"):
			h.do(http.MethodDelete, h.location, "", nil)
		}
		if h.applyWithCure(next, h.oneIn(2)) {
			if manifest, accepted = next, next; h.oneIn(10) {
				h.cureFindings(accepted)
			}
		}
	}
	if accepted != nil {
		h.cureFindings(accepted)
	}
}

func (h *handOver) write(op, manager string, obj node, force bool) recorded.Step {
	object.Delete(obj, "metadata", "namespace")
	step := recorded.Step{Op: op, Manager: manager, Force: force, Live: h.get(h.location), Request: obj, CRD: h.crd}
	h.send(h.location, &step)
	return step
}

// dryRun returns what an apply would store, or nil if the server refuses it.
func (h *handOver) dryRun(location string, manifest node, force bool) node {
	code, answer := h.do(http.MethodPatch, fmt.Sprintf("%s?dryRun=All&fieldManager=%s&force=%t", location, heir, force), "application/apply-patch+yaml", h.encode(manifest))
	if code >= http.StatusMultipleChoices {
		return nil
	}
	return h.decode(answer)
}

// shell runs a line that may find something, and decodes what it prints into report.
func (h *handOver) shell(line string, report any) {
	h.Helper()
	bin, err := build()
	must(h.T, err)
	cmd := exec.CommandContext(h.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = h.dir, []string{"PATH=" + bin, "HOME=" + h.dir, "KUBECONFIG=absent"}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && (report == nil || cmd.ProcessState.ExitCode() != 1) {
		h.Fatalf("%s: %v\n%s%s\nthe object: %s", line, err, out, &stderr, h.encode(h.get(h.location)))
	}
	if report != nil {
		must(h.T, json.Unmarshal(out, report))
	}
}

func (h *handOver) flags() string {
	return " -n " + h.namespace + " -o json --kubeconfig " + testserver.Shared(h.T).Kubeconfig
}

type printedEffect struct {
	Type, Path string
	New        any
}

// runCures runs printed commands, which may change no value.
func (h *handOver) runCures(commands ...string) {
	h.Helper()
	before := h.get(h.location)
	for _, command := range commands {
		h.shell(command, nil)
	}
	if changed := h.differences(before, h.get(h.location)); changed != nil {
		h.Fatalf("%s changed %s", commands, changed)
	}
}

func (h *handOver) differences(before, after node) (paths []string) {
	for _, d := range managedfields.Diff(before, after, managedfields.DiffOptions{Catalog: h.catalog}) {
		paths = append(paths, fieldpath.FormatPath(d.Path()))
	}
	return paths
}

// applyWithCure reports whether the server accepts the manifest, after the cure if there is one.
func (h *handOver) applyWithCure(manifest node, force bool) bool {
	object.Delete(manifest, "metadata", "namespace")
	live := h.get(h.location)
	plan, err := managedfields.Server{Catalog: h.catalog}.PlanApply(managedfields.Request{Live: live, Object: manifest, Manager: heir, Force: force})
	if err != nil || plan.Cure == nil {
		if err == nil && live != nil && (plan.NoCure != "" || plan.Conflict != nil) {
			h.counts["applies: "+h.whyUncured(plan, manifest)]++
		}
		return live != nil && h.write("apply", heir, manifest, force).Result != nil
	}
	must(h.T, os.WriteFile(filepath.Join(h.dir, "manifest.json"), h.encode(manifest), 0o600))
	var report struct {
		Items []struct {
			Assigned []string
			Cure     struct {
				Commands, Omit, Assigned []string
				Effects                  []printedEffect
				Deletes                  bool
			}
		}
	}
	h.shell(fmt.Sprintf("fieldmerge apply -f manifest.json --cluster --explain --field-manager %s --force-conflicts=%t", heir, force)+h.flags(), &report)
	cure, uncured := report.Items[0].Cure, h.dryRun(h.location, manifest, force)
	h.runCures(cure.Commands...)
	cursor.RemoveWhere(cursor.TypeOf(h.kind.Type, nil), manifest, func(at *cursor.Place) bool { return slices.Contains(cure.Omit, fieldpath.FormatPath(at.Path())) })
	step := h.write("apply", heir, manifest, force)
	story := fmt.Sprintf("%s\nlive: %s\nmanifest: %s", cure.Commands, h.encode(live), h.encode(manifest))
	switch {
	case step.Result != nil:
	case uncured == nil && step.ErrorClass == classValueCheck && h.isInvalid(manifest):
		h.counts["applies: cured, but the manifest has a bad value"]++
		return false
	default:
		h.Fatalf("after the cure (accepted before: %t), the server says: %s\n%s", uncured != nil, step.Error.Message, story)
	}
	h.checkEffects(cure.Effects, append(cure.Assigned, report.Items[0].Assigned...), uncured, step.Result, story)
	if cure.Deletes && h.get(h.location) != nil {
		h.Fatalf("the object is still there: %s", story)
	}
	h.counts["applies: cured"]++
	return true
}

// isInvalid reports whether the server would not even create an object from the manifest.
func (h *handOver) isInvalid(manifest node) bool {
	other := object.Clone(manifest)
	object.Set(other, "other", "metadata", "name")
	return h.dryRun(locate(h.kind, h.namespace, "other"), other, false) == nil
}

func (h *handOver) whyUncured(plan *managedfields.Plan, manifest node) string {
	switch {
	case plan.NoCure == "":
		return "no cure, a conflict with a manager at work"
	case plan.Refusals == nil && strings.Contains(plan.NoCure, "same value again"):
		return "no cure, the field is a default"
	case plan.Refusals == nil && strings.Contains(plan.NoCure, "would then refuse"):
		return "no cure, the object needs the field"
	case plan.Refusals == nil:
		h.Log("no cure:", plan.NoCure)
		return "no cure, a field stays"
	case h.isInvalid(manifest):
		return "no cure, the manifest is refused by itself"
	case slices.ContainsFunc(plan.Refusals, func(r managedfields.Refusal) bool { return r.Rule == managedfields.RefusedImmutable }):
		return "no cure, the manifest changes what is immutable"
	}
	h.Log("no cure:", plan.NoCure, plan.Refusals[0].Message)
	return "no cure, refused"
}

// checkEffects requires what was promised and, if the apply worked without the cure, nothing else.
func (h *handOver) checkEffects(effects []printedEffect, assigned []string, uncured, cured node, story string) {
	h.Helper()
	promised, stored := map[string]bool{}, managedfields.Owners(cured, h.catalog)
	for _, effect := range effects {
		promised[effect.Path] = true
		path, err := fieldpath.ParsePath(effect.Path)
		must(h.T, err)
		field := stored.Find(path)
		isByIndex := path[len(path)-1].Index != nil
		if effect.Type == "removed" && field != nil && !isByIndex || effect.Type == "modified" && (field == nil || !object.Equal(field.Value, effect.New)) {
			h.Fatalf("not as promised: %v\n%s\nstored: %s", effect, story, h.encode(cured))
		}
	}
	got := slices.DeleteFunc(h.differences(uncured, cured), func(path string) bool { return slices.Contains(assigned, path) && !promised[path] })
	if uncured != nil && !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(maps.Keys(promised))) {
		h.Fatalf("the cure changed %s, and promised %v\n%s", got, effects, story)
	}
}

func (h *handOver) cureFindings(manifest node) {
	live := h.get(h.location)
	if live == nil || len(managedfields.Owners(live, h.catalog).Audit()) == 0 {
		return
	}
	// The findings speak of the manifest as it was last applied, which others may have edited since.
	if h.write("apply", heir, manifest, true).Result == nil || h.get(h.location) == nil {
		return
	}
	type finding struct {
		Rule, Manager, Cure, NoCure string
		Effects                     []printedEffect
		Assigned                    []string
	}
	var before, after struct{ Findings []finding }
	line := fmt.Sprintf("fieldmerge managers %s/%s", strings.TrimSuffix(h.kind.Plural+"."+h.kind.Version+"."+h.kind.Group, "."), filepath.Base(h.location)) + h.flags()
	h.shell(line, &before)
	live = h.get(h.location)
	uncured := h.dryRun(h.location, manifest, false)
	var effects []printedEffect
	var commands, assigned []string
	for _, f := range before.Findings {
		if f.Cure == "" {
			h.counts["findings: no cure"]++
			h.Log("no cure:", f.Rule, f.NoCure)
			continue
		}
		h.counts["findings: cured"]++
		commands, effects, assigned = append(commands, f.Cure), append(effects, f.Effects...), append(assigned, f.Assigned...)
	}
	h.runCures(commands...)
	story := fmt.Sprintf("%s\nlive: %s\nmanifest: %s", commands, h.encode(live), h.encode(manifest))
	step := h.write("apply", heir, manifest, false)
	if uncured == nil || h.get(h.location) == nil {
		return
	}
	if step.Result == nil {
		h.Fatalf("after the cure, the server says: %s\n%s", step.Error.Message, story)
	}
	h.checkEffects(effects, assigned, uncured, step.Result, story)
	h.shell(line, &after)
	for _, f := range after.Findings {
		if !slices.ContainsFunc(before.Findings, func(old finding) bool { return old.Cure == "" && old.Rule == f.Rule && old.Manager == f.Manager }) {
			h.Fatalf("after the cure and an apply: %v\n%s", f, story)
		}
	}
}
