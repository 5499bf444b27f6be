package evolution

import (
	"context"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
)

// Each test keeps two objects with one history: "harmed" is left as it is, and
// "repaired" is not.
var twins = []string{"harmed", "repaired"}

func env(keys, required, extra string) string {
	return `env: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [` + keys + `], items: {type: object,
  required: [` + required + `], properties: {name: {type: string}, value: {type: string}, ` + extra + `}}}`
}

func ref(mapType string) string {
	return `ref: {type: object, x-kubernetes-map-type: ` + mapType + `, properties: {kind: {type: string}, name: {type: string}}}`
}

const extra = `extra: {type: string}`

func TestAFieldBecomesAKey(t *testing.T) {
	s := newStory(t, "promoted")
	s.install("old", env("name", "name", extra))
	for _, name := range twins {
		s.apply(name, "a", `{note: k, env: [{name: e, extra: z, value: p}, {name: g, extra: z}]}`)
		s.apply(name, "b", `{env: [{name: g}]}`)
	}
	s.install("new", env("name, extra", "name, extra", extra))
	s.wantFindings("repaired", "key-promoted", "orphaned-path a", "orphaned-path a", "orphaned-path b", "manifest-must-change b")
	if warnings := s.repair("repaired"); !strings.Contains(warnings, `manager "b"`) || strings.Contains(warnings, `manager "a"`) {
		t.Errorf("only b's manifest must change, but the command says:\n%s", warnings)
	}
	const rival = `{env: [{name: e, extra: z, value: q}]}`

	s.apply("harmed", "a", `{note: k}`)
	s.wantSpec("harmed", `{note: k, env: [{name: e, extra: z, value: p}, {name: g, extra: z}]}`)
	s.apply("harmed", "rival", rival)

	s.wantConflict("repaired", "rival", rival, `"a"`)
	s.apply("repaired", "b", `{env: [{name: g, extra: z}]}`)
	s.apply("repaired", "a", `{note: k}`)
	s.wantSpec("repaired", `{note: k, env: [{name: g, extra: z}]}`)
}

func TestADefaultedKeyIsAddedAndWrittenToTheCluster(t *testing.T) {
	s := newStory(t, "defaulted")
	s.install("old", env("name", "name", ""))
	for _, name := range twins {
		s.apply(name, "a", `{env: [{name: e}, {name: g}]}`)
	}
	withKey := env("name, extra", "name", `extra: {type: string, default: z}`)
	s.define("new", withKey)
	s.wantFindings("repaired", "key-added-defaulted", "orphaned-path a", "orphaned-path a")
	write := []string{"--fix", "--write", "--undo-file", s.file("undo")}
	s.eventually(func(context.Context) bool { // the server publishes schemas in its own time
		code, _, _ := s.run("schema", "widgets."+s.group)
		return code == 0
	})
	if _, stderr := s.evolve(2, "repaired", write...); !strings.Contains(stderr, "still has the old schema") {
		t.Errorf("a write before the upgrade says:\n%s", stderr)
	}

	s.install("new", withKey)
	s.eventually(func(context.Context) bool {
		code, _, _ := s.run(s.evolveArgs("repaired", write...)...)
		return code == 0
	})
	for _, name := range twins {
		s.apply(name, "a", `{env: [{name: e}]}`)
	}
	s.wantSpec("harmed", `{env: [{name: e, extra: z}, {name: g, extra: z}]}`)
	s.wantSpec("repaired", `{env: [{name: e, extra: z}]}`)
}

func TestAnAtomicMapBecomesGranular(t *testing.T) {
	s := newStory(t, "granular")
	s.install("old", ref("atomic"))
	for _, name := range twins {
		s.apply(name, "a", `{ref: {kind: K, name: one}}`)
	}
	s.install("new", ref("granular"))
	s.wantFindings("repaired", "map-type-changed", "inside-unowned a")
	s.repair("repaired")

	s.apply("harmed", "a", `{ref: {kind: K}}`)
	s.wantSpec("harmed", `{ref: {kind: K, name: one}}`)
	s.apply("harmed", "rival", `{ref: {name: two}}`)

	s.wantConflict("repaired", "rival", `{ref: {name: two}}`, `"a"`)
	s.apply("repaired", "a", `{ref: {kind: K}}`)
	s.wantSpec("repaired", `{ref: {kind: K}}`)
}

func TestAGranularMapBecomesAtomic(t *testing.T) {
	s := newStory(t, "atomic")
	s.install("old", ref("granular"))
	for _, name := range twins {
		s.apply(name, "a", `{ref: {kind: K}}`)
		s.apply(name, "b", `{ref: {name: one}}`)
	}
	s.install("new", ref("atomic"))
	s.wantFindings("repaired", "map-type-changed", "atomic-shared a", "atomic-shared b")
	if _, stderr := s.evolve(1, "repaired", "--fix", "-o", "patch"); !strings.Contains(stderr, "transfer the parts to one manager") {
		t.Errorf("the refusal gives no cure:\n%s", stderr)
	}

	s.wantConflict("harmed", "a", `{ref: {kind: K}}`, `"b"`)
	s.apply("harmed", "a!", `{ref: {kind: K}}`)
	s.wantSpec("harmed", `{ref: {kind: K}}`)

	if code, stdout, stderr := s.run("transfer", "widgets."+s.group+"/repaired", "--from", "b", "--to", "a",
		"--field", ".spec.ref", "--write", "--undo-file", s.file("undo")); code != 0 {
		t.Fatalf("transfer exits %d:\n%s%s", code, stdout, stderr)
	}
	s.evolve(0, "repaired", "--fix")
	s.apply("repaired", "a", `{ref: {kind: L, name: one}}`)
	s.wantSpec("repaired", `{ref: {kind: L, name: one}}`)
}

func TestAVersionIsRemoved(t *testing.T) {
	s := newStory(t, "versions")
	s.install("old", ref("granular"), "v1beta1")
	for _, name := range append(twins, "repaired-late") {
		s.apply(name, "a@v1beta1", `{ref: {kind: K, name: one}}`)
		s.apply(name, "b", `{note: k}`)
	}
	s.define("new", ref("granular"))
	s.wantFindings("repaired", "version-removed", "entry-at-removed-version a", "manifest-must-change a")
	s.repair("repaired")
	s.install("new", ref("granular"))

	if err := s.tryApply("harmed", "b", `{note: k}`); err == nil || !strings.Contains(err.Error(), "invalid group/version") {
		t.Errorf("an apply with an entry at a removed version: %v", err)
	}
	harmed := s.get("harmed")
	s.check(unstructured.SetNestedField(harmed.Object, "edited", "spec", "note"))
	harmed, err := s.at("v1").Update(t.Context(), harmed, metav1.UpdateOptions{FieldManager: "editor"})
	s.check(err)
	if entries := harmed.GetManagedFields(); len(entries) > 0 {
		t.Errorf("an update kept %d entries, where it was expected to erase all", len(entries))
	}

	s.repair("repaired-late")
	for _, name := range []string{"repaired", "repaired-late"} {
		s.wantConflict(name, "rival", `{ref: {name: two}}`, `"a"`)
		s.apply(name, "a", `{ref: {kind: K}}`)
		s.wantSpec(name, `{note: k, ref: {kind: K}}`)
	}
}

func TestServersRefuseTheKeysThatTheCheckRefuses(t *testing.T) {
	for name, list := range map[string]string{
		"optional": env("name, extra", "name", extra),
		"nullable": env("name, extra", "name, extra", `extra: {type: string, nullable: true}`),
		"compound": env("name, extra", "name, extra", `extra: {type: object, x-kubernetes-map-type: atomic}`),
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, name)
			s.define("old", "")
			crd := &unstructured.Unstructured{Object: s.define("new", list)}
			if _, err := s.server.Client.Resource(testserver.CRDs).Create(t.Context(), crd, metav1.CreateOptions{}); !apierrors.IsInvalid(err) {
				t.Errorf("creating the CRD: got %v, want it refused", err)
			}
			if code, stdout, _ := s.run("evolve", "--old", s.file("old"), "--new", s.file("new")); code != 1 || !strings.Contains(stdout, "key-refused") {
				t.Errorf("evolve exits %d and says:\n%s", code, stdout)
			}
		})
	}
}
