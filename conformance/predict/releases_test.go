package predict

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/internal/crdserver"
	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded/replay"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

var all = flag.Bool("all", false, "build the custom-resource servers of later releases, and predict those too")

func TestChangedRulesOnTheOldestRelease(t *testing.T) {
	crd := readYAML(t, "testdata/releases-crd.yaml")
	testserver.Shared(t).InstallCRD(t, crd)
	newClient(t).checkChangedRules(crd, recorded.Release, "1.38")
}

func TestLaterReleases(t *testing.T) {
	if !*all {
		t.Skip("builds two servers, which takes minutes; run with -all")
	}
	builder, err := gocmd.NewBuilder(t.TempDir())
	must(t, err)
	etcdURL, stop, err := testserver.StartEtcd(testserver.Assets(t))
	must(t, err)
	defer func() { must(t, stop()) }()
	for _, major := range gocmd.Majors {
		version, err := builder.For(major).Version(crdserver.Package)
		must(t, err)
		release := strings.Replace(version, "v0.", "v1.", 1)
		t.Run(release, func(t *testing.T) {
			binary, err := builder.For(major).Build(gocmd.Reference, crdserver.Package)
			must(t, err)
			server, err := crdserver.Start(binary, t.TempDir(), etcdURL, "/"+release)
			must(t, err)
			defer server.Stop()
			c := client{T: t, host: strings.TrimSuffix(server.Client.Get().URL().String(), "/"), http: server.Client.Client, respells: major == gocmd.V7}

			crd := readYAML(t, "testdata/releases-crd.yaml")
			must(t, server.Install(crd))
			c.checkChangedRules(crd, release, recorded.Release)
			outcomes := map[string]int{}
			for seed := *firstSeed; seed < *firstSeed+*seedCount/3; seed++ {
				h := &history{dice: dice{rand.New(rand.NewPCG(seed, 0))}, outcomes: outcomes}
				h.crd = h.dice.crd(fmt.Sprintf("seed%d.example.test", seed))
				must(t, server.Install(h.crd))
				h.run(c, nil, release)
			}
			t.Log(outcomes)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkChangedRules takes a step for each rule that changed after 1.34. The server's
// own release must predict it, and the other one must not.
func (c client) checkChangedRules(crd node, release, otherRelease string) {
	at := func(release string) *openapi.Catalog {
		catalog, err := openapi.FromCRD(crd)
		must(c.T, err)
		catalog, err = catalog.WithKubernetesVersion(release)
		must(c.T, err)
		return catalog
	}
	widget := func(version string, fields node) node {
		obj := node{"apiVersion": "releases.example.test/" + version, "kind": "Widget", "metadata": node{}}
		object.CopyMissing(obj, fields)
		return obj
	}
	for name, change := range map[string]func(live node) recorded.Step{
		"spec-at-another-version": func(node) recorded.Step {
			return recorded.Step{Op: "apply", Subresource: "status", Request: widget("v1", node{"spec": node{"size": int64(2)}})}
		},
		"metadata-through-status": func(node) recorded.Step {
			request := widget("v1", node{"status": node{"size": int64(1)}})
			object.Set(request, "x", "metadata", "labels", "a")
			return recorded.Step{Op: "apply", Subresource: "status", Request: request}
		},
		"ownership-cannot-be-computed": func(live node) recorded.Step {
			object.Maps(live, "metadata", "managedFields")[0]["apiVersion"] = "releases.example.test/v9"
			object.Set(live, int64(3), "spec", "size")
			return recorded.Step{Op: "update", Request: live}
		},
	} {
		location := func(version string) string { return "/apis/releases.example.test/" + version + "/widgets/" + name }
		created := recorded.Step{Name: name, Op: "apply", Manager: "creator", CRD: crd, Request: widget("v2", node{"spec": node{"size": int64(1)}})}
		object.Set(created.Request, name, "metadata", "name")
		c.check(at(release), location("v2"), created)

		step := change(c.get(location("v1")))
		object.Set(step.Request, name, "metadata", "name")
		step.Name, step.Manager, step.CRD, step.Live = name, "other", crd, c.get(location("v1"))
		step = c.check(at(release), location("v1"), step)
		result, err := replay.Predict(managedfields.Server{Catalog: at(otherRelease)}, step)
		if err == nil && step.Result != nil && object.Equal(ownedFields(result.Object), ownedFields(step.Result)) || err != nil && step.Result == nil {
			c.Errorf("%s: %s and %s do not differ", name, release, otherRelease)
		}
	}
}

func ownedFields(obj node) node {
	owned := node{}
	for _, entry := range object.Maps(obj, "metadata", "managedFields") {
		owned[object.String(entry, "manager")] = entry["fieldsV1"]
	}
	return owned
}
