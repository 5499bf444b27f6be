package cluster_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// snapshot returns objects as YAML, without the one field that any write changes.
func (s shell) snapshot(args string) string {
	s.t.Helper()
	return s.run("kubectl get -o yaml " + args + " > snapshot.yaml; grep -v resourceVersion: snapshot.yaml").stdout
}

func (s shell) wantSnapshot(args, want string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.snapshot(args)); diff != "" {
		s.t.Errorf("%s:\n%s", args, diff)
	}
}

func TestWriteAndUndo(t *testing.T) {
	s := newShell(t).withExamples()
	const things = "kopfcat,rsg -n team-b"
	values, whole := s.snapshot(things), s.snapshot(things+" --show-managed-fields")

	hint := s.run("fieldmerge transfer " + things + " --from seed --to heir --write").prints("Wrote 7 objects.").stderr
	s.wantSnapshot(things, values)
	if managers := s.run("fieldmerge managers "+things).prints("heir", "7 objects, 1 manager").stdout; strings.Contains(managers, "seed") {
		t.Error(managers)
	}
	_, restore, _ := strings.Cut(strings.TrimSpace(hint), "to restore them: ")
	s.run(strings.TrimSuffix(restore, " --write")).prints("Would restore 7 objects.")
	s.run(restore).prints("Restored 7 objects.")
	s.wantSnapshot(things+" --show-managed-fields", whole)
	s.run(restore).prints("Restored 0 objects; 7 needed no change.")

	s.run("fieldmerge forget " + things + " --manager seed --write --undo-file undo").reports("turns tracking off")
	s.wantSnapshot(things+" --show-managed-fields", values)
	s.run("fieldmerge transfer --undo undo --write")
	s.wantSnapshot(things+" --show-managed-fields", whole)

	s.exits(2, "fieldmerge forget "+things+" --manager seed --write --undo-file absent/undo").reports("cannot save the old entries")
	s.wantSnapshot(things+" --show-managed-fields", whole)
}

func TestConcurrentWriter(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("concurrent")
	for _, name := range []string{"deleted", "extended", "relabelled", "replaced", "taken"} {
		n.set(name, "old", "x", "1", "team=a")
	}
	// Each acts between the reading of its object and the patch.
	writers := map[string]func(){
		"deleted":    sync.OnceFunc(func() { s.run("kubectl delete cm deleted -n concurrent") }),
		"extended":   sync.OnceFunc(func() { n.set("extended", "old", "y", "1", "team=a"); n.set("extended", "rival", "z", "1") }),
		"relabelled": sync.OnceFunc(func() { n.set("relabelled", "old", "x", "1", "team=b") }),
		"replaced":   func() {},
		"taken":      sync.OnceFunc(func() { n.set("taken", "rival", "x", "2") }),
	}
	relayed, _ := s.relay(func(r *http.Request) bool {
		if isRealPatch(r) {
			if saved, err := os.ReadFile(filepath.Join(s.dir, "undo")); err != nil || !strings.Contains(string(saved), `"name":"taken"`) {
				t.Errorf("a patch came before the last object was saved: %v", err)
			}
			writers[filepath.Base(r.URL.Path)]()
		}
		return true
	})
	relayed.run("fieldmerge transfer cm -n concurrent -l team=a --from old --to new --write --undo-file undo").
		prints("Wrote 3 objects; 1 needed no change; 1 had been deleted.")
	n.wantOwners("extended", "new:y rival:z")
	n.wantOwners("relabelled", "old:x")
	n.wantOwners("taken", "new: rival:x")

	n.set("extended", "later", "w", "1")
	s.run("kubectl delete cm replaced -n concurrent")
	n.set("replaced", "other", "x", "1")
	s.exits(2, "fieldmerge transfer --undo undo --write").reports("ConfigMap concurrent/replaced: it is not the object that was changed")
	n.wantOwners("replaced", "other:x")
	n.wantOwners("extended", "later:w old:y rival:z")
	n.wantOwners("taken", "old: rival:x")
}

func TestWriterThatAlwaysWins(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("busy")
	n.set("busy", "old", "x", "1")
	n.set("calm", "old", "x", "1")
	var writes atomic.Int64
	relayed, _ := s.relay(func(r *http.Request) bool {
		if isRealPatch(r) && strings.HasSuffix(r.URL.Path, "/busy") {
			n.set("busy", "rival", "count", fmt.Sprint(writes.Add(1)))
		}
		return true
	})
	relayed.exits(2, "fieldmerge transfer cm -n busy --from old --to new --write").
		prints("Wrote 1 object; 1 failed.").reports("ConfigMap busy/busy: another writer changed it")
	n.wantOwners("busy", "old:x rival:count")
	n.wantOwners("calm", "new:x")
}

func TestRunningAgainFinishes(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("interrupted")
	n.fill(0, 5, "v")
	before := s.snapshot("cm -n interrupted --show-managed-fields")

	const line = "fieldmerge transfer cm -n interrupted --from m --to new --write --undo-file undo"
	var patches atomic.Int64
	relayed, _ := s.relay(func(r *http.Request) bool {
		if isRealPatch(r) && patches.Add(1) == 3 {
			s.run(`kill -KILL "$(cat pid)"`)
			return false
		}
		return !isRealPatch(r) || patches.Load() < 4
	})
	relayed.exits(-1, "echo $$ > pid; exec "+line)
	n.wantOwners(numbered(1), "new:k")
	n.wantOwners(numbered(2), "m:k")
	relayed.exits(2, line).reports("stopped with 3 objects to go", "run the same command again")

	s.run(line).prints("Wrote 3 objects.")
	n.wantOwners(numbered(4), "new:k")
	s.run(line).prints("Nothing to change in 5 objects.")
	s.run("fieldmerge transfer --undo undo --write").prints("Restored 5 objects.")
	s.wantSnapshot("cm -n interrupted --show-managed-fields", before)
}

// gizmoCRD has a list with the given keys, at each version. The first is stored.
func (s shell) gizmoCRD(file, keys string, versions ...string) {
	s.t.Helper()
	text := `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gizmos.evolve.test}
spec:
  group: evolve.test
  scope: Cluster
  names: {plural: gizmos, kind: Gizmo}
  versions:`
	for i, version := range versions {
		name, unserved := strings.CutPrefix(version, "-")
		text += fmt.Sprintf(`
  - name: %s
    served: %v
    storage: %v
    schema:
      openAPIV3Schema:
        type: object
        properties:
          note: {type: string}
          ports:
            type: array
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [%s]
            items: {type: object, required: [port], properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}`, name, !unserved, i == 0, keys)
	}
	s.write(file, text)
	s.installCRDs(filepath.Join(s.dir, file))
}

func TestSchemaChanges(t *testing.T) {
	s := newShell(t)
	const head = "kind: Gizmo\nmetadata: {name: g}\napiVersion: evolve.test/"
	s.gizmoCRD("old.yaml", "port", "v2", "v1")
	s.apply("web", head+"v2\nports: [{port: 80}, {port: 81}]")
	s.apply("early", head+"v1\nnote: a")

	// A version that is no longer served is missing from OpenAPI, but still counts.
	s.gizmoCRD("unserved.yaml", "port", "v2", "-v1")
	s.eventually("! fieldmerge resources gizmos.v1")
	s.run("fieldmerge managers gizmos").prints("0 findings")
	s.eventually("fieldmerge schema gizmos > schema.json; ! grep evolve.test/v1 schema.json")
	s.exits(1, "kubectl get gizmos -o yaml --show-managed-fields | fieldmerge managers -f - --schema schema.json").reports("may only be unserved")

	s.gizmoCRD("new.yaml", "port, protocol", "v2")
	s.eventually("! kubectl apply --server-side --dry-run=server --field-manager probe -f - <<EOF\n" + head + "v2\nEOF")
	before := s.snapshot("gizmo g --show-managed-fields")
	s.exits(2, "fieldmerge transfer gizmo/g --from web --to heir --write").reports("Gizmo g: the server erases all managedFields")
	s.wantSnapshot("gizmo g --show-managed-fields", before)

	s.exits(1, "fieldmerge evolve --old old.yaml --new new.yaml gizmos")
	s.run("fieldmerge evolve --old old.yaml --new new.yaml gizmos --fix")
	s.wantSnapshot("gizmo g --show-managed-fields", before)
	s.run("fieldmerge evolve --old old.yaml --new new.yaml gizmos --fix --write").prints("Wrote 1 object.")
	s.apply("web", head+"v2\nports: [{port: 80}]")
	if got := s.run("kubectl get gizmo g -o jsonpath='{.note} {.ports[*].port}'").stdout; got != "a 80" {
		t.Errorf("after the repair, an apply leaves %q", got)
	}
}
