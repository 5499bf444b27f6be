package predict

import (
	"cmp"
	"flag"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var bundles = flag.String("predict.bundles", "", "files of manifests, separated by commas, to apply twice each in that order")

// TestBundles checks real software: give two releases of it to check an upgrade.
func TestBundles(t *testing.T) {
	if *bundles == "" {
		t.Skip("needs -predict.bundles")
	}
	// A bundle may register a webhook, which the server must not call.
	server, err := testserver.Start(testserver.Assets(t), "--disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook")
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	for file := range strings.SplitSeq(*bundles, ",") {
		for _, round := range []string{"first", "again"} {
			outcomes := map[string]int{}
			for obj, err := range new(manifest.Reader).Objects(file) {
				must(t, err)
				t.Run(obj.ID().Name, func(t *testing.T) {
					kind, err := oldestRelease(t).Lookup(obj.APIVersion(), obj.ID().Kind)
					must(t, err)
					if kind.Scope == openapi.ScopeNamespaced {
						object.SetDefault(obj.Content, namespace, "metadata", "namespace")
					}
					c, location := clientOf(t, server), locate(kind, object.String(obj.Content, "metadata", "namespace"), obj.ID().Name)
					step := recorded.Step{Name: obj.ID().String(), Op: "apply", Manager: "gitops", Live: c.settled(kind, location), Request: obj.Content}
					outcomes[cmp.Or(c.check(oldestRelease(t), location, step).ErrorClass, "stored")]++
				})
			}
			t.Log(file, round, outcomes)
		}
	}
}
