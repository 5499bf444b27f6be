package query_test

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/internal/cli/input/query"
	"github.com/fieldmerge/fieldmerge/selector"
)

const dump = `
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: a, labels: {team: x}}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: db, namespace: b}}
- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: a}, spec: {type: NodePort}}
- {apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: b}}
- {apiVersion: g.example/v1, kind: Policy, metadata: {name: p, namespace: a}}
- {apiVersion: g.example/v1, kind: Mouse, metadata: {name: m}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: mice.g.example}
  spec: {group: g.example, scope: Cluster, names: {plural: mice, kind: Mouse, categories: [all]}, versions: [{name: v1, served: true}]}
`

func TestFilter(t *testing.T) {
	var objects []map[string]any
	if err := yaml.Unmarshal([]byte(dump), &objects); err != nil {
		t.Fatal(err)
	}
	inA := selector.ObjectSpec{Namespaces: []string{"a"}}
	for _, c := range []struct {
		args string
		spec selector.ObjectSpec
		want string
	}{
		{args: "", spec: inA, want: "[0 2 4 5 6] [] []"},
		{args: "deploy", want: "[0 1] [] []"},
		{args: "svc,deploy web", want: "[0 2] [] []"},
		{args: "deploy web db", want: "[0 1] [] []"},
		{args: "deploy db svc/web", want: "[1 2] [] []"},
		{args: "svc deploy/db", want: "[1 2] [] []"},
		{args: "deploy/web deploy deployments/web", want: "[0 1] [] []"},
		{args: "hpa.v2.autoscaling", want: "[3] [] []"},
		{args: "mice/m policies/p", spec: inA, want: "[4 5] [] []"},
		{args: "all", want: "[0 1 2 3 5] [] [Policy.g.example]"},
		{args: "all/db policy", want: "[1 4] [] []"},
		{args: "deploy web db", spec: inA, want: "[0] [deploy/db not found in namespace a] []"},
		{args: "deploy/db", spec: selector.ObjectSpec{Labels: "team"}, want: "[] [] []"},
		{
			args: "svc,deploy", spec: selector.ObjectSpec{Fields: "spec.type=NodePort"},
			want: "[2] [deployments.apps: field label not supported: spec.type (use metadata.name, metadata.namespace)] []",
		},
	} {
		t.Run(c.args, func(t *testing.T) {
			q, err := query.Parse(strings.Fields(c.args), c.spec)
			if err != nil {
				t.Fatal(err)
			}
			result, err := q.Filter(objects, objects[len(objects)-1:])
			if got := fmt.Sprint(result.Indexes, result.Faults, result.Undecided); err != nil || got != c.want {
				t.Errorf("got %s, %v; want %s", got, err, c.want)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for _, args := range [][]string{{""}, {"deploy/"}, {"/web"}, {"apps/v1/deployments"}, {"deploy,"}, {"deploy", ""}} {
		if _, err := query.Parse(args, selector.ObjectSpec{}); err == nil {
			t.Errorf("%q was accepted", args)
		}
	}
}

func TestMayInclude(t *testing.T) {
	catalog, err := selector.Offline()
	if err != nil {
		t.Fatal(err)
	}
	for terms, want := range map[string]bool{
		"": true, "*": true, "all": true, "all.v1": true, "deploy,ALL": true, "podmetrics": true, "metrics.k8s.io": true,
		"deploy": false, "apps": false, "*.apps": false, "all.v1.apps": false,
	} {
		if got := query.MayInclude(catalog, terms, "metrics.k8s.io"); got != want {
			t.Errorf("%q: got %v", terms, got)
		}
	}
	if !query.MayInclude(catalog, "deploy", "apps") {
		t.Error("another version of a selected group cannot matter")
	}
}
