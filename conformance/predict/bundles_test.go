package predict

import (
	"cmp"
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var bundles = flag.String("predict.bundles", "", "files of manifests, separated by commas, to apply twice each in that order")

// TestBundles checks real software: give two releases of it to check an upgrade.
func TestBundles(t *testing.T) {
	server := serverForBundles(t)
	for file := range strings.SplitSeq(*bundles, ",") {
		for _, round := range []string{"first", "again"} {
			outcomes := map[string]int{}
			eachManifest(t, server, file, func(c client, kind *openapi.Kind, location string, obj node) {
				step := recorded.Step{Name: location, Op: "apply", Manager: "gitops", Live: c.settled(kind, location), Request: obj}
				outcomes[cmp.Or(c.check(oldestRelease(c.T), location, step).ErrorClass, "stored")]++
				if findings := managedfields.Owners(c.get(location), oldestRelease(c.T)).Audit(); findings != nil {
					c.Errorf("a healthy object has findings: %v", findings)
				}
			})
			t.Log(file, round, outcomes)
		}
	}
}

// TestBundlesHandedOver creates each odd release by an update, and applies the next after a transfer.
func TestBundlesHandedOver(t *testing.T) {
	server := serverForBundles(t)
	for files := range slices.Chunk(strings.Split(*bundles, ","), 2) {
		eachManifest(t, server, files[0], func(c client, kind *openapi.Kind, location string, obj node) {
			c.send(location, &recorded.Step{Op: "update", Manager: "helm", Request: obj})
			c.settled(kind, location)
		})
		listed := 0
		eachManifest(t, server, files[len(files)-1], func(c client, _ *openapi.Kind, location string, obj node) {
			live := c.get(location)
			if live == nil {
				return
			}
			edit, err := managedfields.Transfer(live, managedfields.TransferOptions{From: []string{"helm"}, To: "gitops", Manifest: obj, Catalog: oldestRelease(c.T)})
			must(c.T, err)
			if edit.Object != nil {
				patch, err := managedfields.Patch(live, edit.Object)
				must(c.T, err)
				c.do(http.MethodPatch, location, "application/json-patch+json", patch)
			}
			c.send(location, &recorded.Step{Op: "apply", Manager: "gitops", Request: obj})
			happened := map[string]managedfields.DifferenceType{}
			for _, d := range managedfields.Diff(live, c.get(location), managedfields.DiffOptions{Catalog: oldestRelease(c.T)}) {
				happened[d.Path().String()] = d.Type
			}
			for _, d := range edit.Deleted {
				if listed++; happened[d.Path().String()] != d.Type {
					c.Errorf("%s is listed, but stays", d.Path())
				}
				delete(happened, d.Path().String())
			}
			for path, what := range happened {
				if what == managedfields.DifferenceRemoved {
					c.Errorf("%s goes, but is not listed", path)
				}
			}
		})
		t.Log(files, listed, "deletions")
	}
}

func serverForBundles(t *testing.T) *testserver.Server {
	if *bundles == "" {
		t.Skip("needs -predict.bundles")
	}
	// A bundle may register a webhook, which the server must not call.
	server, err := testserver.Start(testserver.Assets(t), "--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook")
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func eachManifest(t *testing.T, server *testserver.Server, file string, test func(c client, kind *openapi.Kind, location string, obj node)) {
	for obj, err := range new(manifest.Reader).Objects(file) {
		must(t, err)
		t.Run(obj.ID().Name, func(t *testing.T) {
			kind, err := oldestRelease(t).Lookup(obj.APIVersion(), obj.ID().Kind)
			must(t, err)
			if kind.Scope == openapi.ScopeNamespaced {
				object.SetDefault(obj.Content, namespace, "metadata", "namespace")
			}
			test(clientOf(t, server), kind, locate(kind, object.String(obj.Content, "metadata", "namespace"), obj.ID().Name), obj.Content)
		})
	}
}
