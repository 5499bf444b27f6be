package managedfields_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func ExampleServer_Drift() {
	manifest := map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap",
		"metadata": map[string]any{"name": "settings", "namespace": "shop"},
		"data":     map[string]any{"mode": "fast"},
	}
	drift, _ := managedfields.Server{}.Drift(managedfields.Request{Live: settings(), Object: manifest, Manager: "gitops"})
	for _, d := range drift {
		fmt.Println(d, d.New.AllOwners())
	}
	// Output: added .data.old: "stuck" ["kubectl-client-side-apply" using v1]
}

func TestDrift(t *testing.T) {
	const controller = "kube-controller-manager"
	plain := deployment("", "image: i")
	for name, c := range map[string]struct {
		kind, manifest string
		// steps follow an apply of the manifest by m, unless the first is m's own.
		steps []string
		want  []string
	}{
		"defaults, and a quantity in another spelling": {kind: "Deployment", manifest: deployment("", "image: i, resources: {limits: {cpu: 0.5}}, args: []")},
		"a changed value":               {"Deployment", plain, []string{"e update " + deployment("", "image: j")}, []string{`modified .image: "i" → "j"`}},
		"a default that was overridden": {"Deployment", plain, []string{"e update " + deployment("replicas: 3,", "image: i")}, []string{"added .spec.replicas: 3"}},
		"a struct comes without its defaults": {
			"Deployment", plain, []string{"e update " + deployment("", "image: i, livenessProbe: {tcpSocket: {port: 80}}")}, []string{"added .livenessProbe.tcpSocket.port: 80"},
		},
		"an item comes whole": {
			"Deployment", plain, []string{"e update " + deployment("", "image: i, env: [{name: A, value: b}]")}, []string{`added .env[name="A"]: {"name":"A","value":"b"}`},
		},
		"an item goes, and the rest is reordered": {
			"Deployment", deployment("", "image: i, env: [{name: A}, {name: B}, {name: C}]"), []string{"e update " + deployment("", "image: i, env: [{name: C}, {name: B}]")},
			[]string{`reordered .env: [{"name":"A"},{"name":"B"},{"name":"C"}] → [{"name":"C"},{"name":"B"}]`, `removed .env[name="A"]: {"name":"A"}`},
		},
		"an atomic list is one value": {
			"Deployment", deployment("", "image: i, args: [a, b]"), []string{"e update " + deployment("", "image: i, args: [a, c]")}, []string{`modified .args: ["a","b"] → ["a","c"]`},
		},
		"Kubernetes' own controllers": {
			"Deployment", deployment("replicas: 2,", "image: i"), []string{controller + " update " + deployment("replicas: 5, paused: true,", "image: i")}, nil,
		},
		"an ignored manager": {"ConfigMap", "{data: {a: p}}", []string{"ignored update {data: {a: q, b: q}}"}, nil},
		"beside a controller's annotation": {
			"ConfigMap", "{}", []string{controller + " apply {metadata: {annotations: {a: p}}}", "e apply {metadata: {annotations: {b: p}}}"},
			[]string{`added .metadata.annotations.b: "p"`},
		},
		"a manifest that is not applied yet": {
			"ConfigMap", "{data: {a: q, c: p}}", []string{"m apply {data: {a: p, b: p}}"}, []string{`modified .data.a: "q" → "p"`, `added .data.b: "p"`, `removed .data.c: "p"`},
		},
		"what a tool that updates adds itself": {"ConfigMap", "{data: {a: p}}", []string{"m update {metadata: {labels: {by: m}}, data: {a: p}}"}, nil},
		"an applier's own update":              {"ConfigMap", "{data: {a: p}}", []string{"m apply {data: {a: p}}", "m update {data: {a: p, b: p}}"}, []string{`added .data.b: "p"`}},
		"stringData":                           {kind: "Secret", manifest: "{stringData: {a: p}}"},
		"edited stringData":                    {"Secret", "{stringData: {a: p, b: p}}", []string{"e update {data: {a: cQ==}}"}, []string{`modified .data.a: "cA==" → "cQ=="`, `removed .data.b: "cA=="`}},
	} {
		t.Run(name, func(t *testing.T) {
			apiVersion, steps := "v1", c.steps
			if c.kind == "Deployment" {
				apiVersion = "apps/v1"
			}
			if len(steps) == 0 || !strings.HasPrefix(steps[0], "m ") {
				steps = append([]string{"m apply " + c.manifest}, steps...)
			}
			manifest := aThing(t, c.manifest)
			manifest["apiVersion"], manifest["kind"] = apiVersion, c.kind
			object.Set(manifest, "it", "metadata", "name")
			drift, err := managedfields.Server{}.Drift(managedfields.Request{Live: afterSteps(t, apiVersion, c.kind, steps...).Object, Object: manifest, Manager: "m"}, "ignored")
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range drift {
				got = append(got, strings.Replace(d.String(), `.spec.template.spec.containers[name="app"]`, "", 1))
			}
			wantLines(t, got, c.want...)
		})
	}
}

func TestAnObjectThatGoesHasDrifted(t *testing.T) {
	manifest, _ := managedfields.Extract(settings(), managedfields.ExtractOptions{Manager: "gitops"})
	going := settings()
	object.Set(going, "2027-01-01T00:00:00Z", "metadata", "deletionTimestamp")
	for want, live := range map[string]map[string]any{"added .metadata.deletionTimestamp": going, "removed": nil} {
		drift, err := managedfields.Server{}.Drift(managedfields.Request{Live: live, Object: manifest, Manager: "gitops"}, "kubectl-client-side-apply")
		if err != nil || len(drift) != 1 || !strings.HasPrefix(drift[0].String(), want+":") {
			t.Errorf("got %v, %v; want %s", drift, err, want)
		}
	}
}

func TestDriftInWhatNobodyWrote(t *testing.T) {
	const hpa = "{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {kind: Deployment, name: a}}}"
	workload := "{apiVersion: apps/v1, kind: Deployment, " + deployment("", "image: i")[1:]
	for _, c := range []struct {
		applied, manifest, field string
		value                    any
		ignored                  []string
		want                     string
	}{
		{workload, workload, "replicas", int64(0), nil, "[added .spec.replicas: 0] <nil>"},
		{workload, workload, "replicas", int64(0), []string{""}, "[] <nil>"},
		{workload, workload, "revisionHistoryLimit", int64(2), nil, "[] <nil>"},
		{`{apiVersion: v1, kind: Service, spec: {clusterIP: "", ports: [{port: 80}]}}`, "", "clusterIP", "10.0.0.1", nil, "[] <nil>"},
		{fmt.Sprintf(hpa, "v2"), fmt.Sprintf(hpa, "v1"), "maxReplicas", int64(2), nil, "[] the live object is at autoscaling/v2, and only a server can convert it: read it at autoscaling/v1"},
	} {
		created, err := managedfields.Server{}.Apply(managedfields.Request{Object: aThing(t, c.applied), Manager: "m"})
		if err != nil {
			t.Fatal(err)
		}
		object.Set(created.Object, c.value, "spec", c.field)
		request := managedfields.Request{Live: created.Object, Object: aThing(t, cmp.Or(c.manifest, c.applied)), Manager: "m"}
		if got := fmt.Sprintln(managedfields.Server{}.Drift(request, c.ignored...)); got != c.want+"\n" {
			t.Errorf("%s: got %s, want %s", c.field, got, c.want)
		}
	}
}
