package apiserver

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/testutil/recorded"
)

// oddKeys are list keys that v6 and v7 spell differently in managedFields.
var oddKeys = []struct {
	name  string
	rate  float64
	spelt map[gocmd.Major]string
}{
	{"a<b", 1, map[gocmd.Major]string{gocmd.V6: `k:{"name":"a\u003cb","rate":1}`, gocmd.V7: `k:{"name":"a<b","rate":1}`}},
	{"a&b", 1, map[gocmd.Major]string{gocmd.V6: `k:{"name":"a\u0026b","rate":1}`, gocmd.V7: `k:{"name":"a&b","rate":1}`}},
	{"a\u2028b", 1, map[gocmd.Major]string{gocmd.V6: `k:{"name":"a\u2028b","rate":1}`, gocmd.V7: "k:{\"name\":\"a\u2028b\",\"rate\":1}"}},
	{"a\bb", 1, map[gocmd.Major]string{gocmd.V6: `k:{"name":"a\u0008b","rate":1}`, gocmd.V7: `k:{"name":"a\bb","rate":1}`}},
	{"small", 1e-7, map[gocmd.Major]string{gocmd.V6: `k:{"name":"small","rate":1e-07}`, gocmd.V7: `k:{"name":"small","rate":1e-7}`}},
}

// oddSpec uses each odd key in a keyed list, in a set and in a map.
func oddSpec(value string) map[string]any {
	var rules, tags []any
	labels := map[string]any{}
	for _, key := range oddKeys {
		rules = append(rules, map[string]any{"name": key.name, "rate": key.rate, "value": value})
		tags = append(tags, key.name)
		labels[key.name] = value
	}
	return map[string]any{"rules": rules, "tags": tags, "labels": labels}
}

// handover is an object that one build writes and a build of another major
// version takes over.
type handover struct {
	from, to build
	crd      map[string]any
	written  map[string]any
}

// apply leaves a nil spec out. An empty one would be pruned to null, and refused.
func (h *handover) apply(manager string, spec map[string]any) recorded.Step {
	request := map[string]any{
		"apiVersion": "example.com/v1", "kind": "Spelling",
		"metadata": map[string]any{"name": h.from.String() + "-to-" + h.to.String()},
	}
	if spec != nil {
		request["spec"] = spec
	}
	return recorded.Step{Op: "apply", Manager: manager, CRD: h.crd, Request: request}
}

// testDialects upgrades and rolls back Kubernetes, between either engine and
// either engine, on one etcd.
func (r rig) testDialects(t *testing.T) {
	const prefix = "/dialects"
	text, err := os.ReadFile("testdata/crd.yaml")
	check(t, err)
	var crd map[string]any
	check(t, yaml.Unmarshal(text, &crd))
	var builds []build
	for _, major := range gocmd.Majors {
		builds = append(builds, build{major, gocmd.Reference}, build{major, gocmd.DropIn})
	}

	inherited := map[build][]*handover{}
	for i, from := range builds {
		s := r.start(t, from, prefix)
		if i == 0 {
			check(t, s.Install(crd))
		}
		for _, to := range builds {
			if to.major != from.major {
				h := &handover{from: from, to: to, crd: crd}
				h.write(t, s)
				inherited[to] = append(inherited[to], h)
			}
		}
		s.Stop()
	}
	for _, to := range builds {
		s := r.start(t, to, prefix)
		for _, h := range inherited[to] {
			t.Run(h.from.String()+" to "+to.String(), func(t *testing.T) { h.takeOver(t, s) })
		}
		s.Stop()
	}
}

// write has two managers share every field, and checks how the keys are spelt.
func (h *handover) write(t *testing.T, s server) {
	t.Helper()
	s.accept(t, h.apply("first", oddSpec("x")))
	h.written = s.accept(t, h.apply("second", oddSpec("x")))
	var want []string
	for _, key := range oddKeys {
		want = append(want, key.spelt[h.from.major])
	}
	slices.Sort(want)
	entry := object.List(h.written, "metadata", "managedFields")[0].(map[string]any)
	got := slices.Sorted(maps.Keys(object.Map(entry, "fieldsV1", "f:spec", "f:rules")))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the keys that %s wrote (-want +got):\n%s", h.from, diff)
	}
}

func (h *handover) takeOver(t *testing.T, s server) {
	again := h.apply("first", oddSpec("x"))
	if diff := cmp.Diff(h.written, s.get(t, address(again))); diff != "" {
		t.Errorf("read (-written +read):\n%s", diff)
	}
	after := s.accept(t, again)
	if diff := cmp.Diff(h.written["spec"], after["spec"]); diff != "" {
		t.Errorf("applying again changed values (-before +after):\n%s", diff)
	}
	if diff := cmp.Diff(ownership(t, h.written), ownership(t, after)); diff != "" {
		t.Errorf("applying again changed ownership (-before +after):\n%s", diff)
	}

	// The second manager has not applied on this build, and must still be found
	// to own each rule's value and each label.
	if a := s.send(t, h.apply("first", oddSpec("y"))); a.Code != http.StatusConflict || len(a.Causes) != 2*len(oddKeys) {
		t.Errorf("changing shared values: code %d, causes %q; want %d conflicts", a.Code, a.Causes, 2*len(oddKeys))
	}
	if diff := cmp.Diff(h.written["spec"], s.accept(t, h.apply("first", nil))["spec"]); diff != "" {
		t.Errorf("one of two owners dropped the fields (-before +after):\n%s", diff)
	}
	if left := object.Map(s.accept(t, h.apply("second", nil)), "spec"); len(left) > 0 {
		t.Errorf("both owners dropped the fields, and these are left: %v", left)
	}
}

// accept sends a request that must succeed, and returns the object.
func (s server) accept(t *testing.T, step recorded.Step) map[string]any {
	t.Helper()
	a := s.send(t, step)
	if a.Code != 0 {
		t.Fatalf("%s by %s: %s", step.Op, step.Manager, a.Message)
	}
	return a.Object
}

// ownership lists each manager's paths in one spelling, which owes nothing to
// either engine. A key that is held in both spellings is listed twice.
func ownership(t *testing.T, obj map[string]any) []string {
	t.Helper()
	var paths []string
	var visit func(path string, fields map[string]any)
	visit = func(path string, fields map[string]any) {
		paths = append(paths, path)
		for key, below := range fields {
			if kind, text, _ := strings.Cut(key, ":"); kind == "k" || kind == "v" {
				var value any
				check(t, json.Unmarshal([]byte(text), &value))
				key = kind + ":" + string(encode(t, value))
			}
			visit(path+" "+key, below.(map[string]any))
		}
	}
	for _, item := range object.List(obj, "metadata", "managedFields") {
		entry := item.(map[string]any)
		visit(object.String(entry, "manager")+" "+object.String(entry, "operation"), object.Map(entry, "fieldsV1"))
	}
	slices.Sort(paths)
	return paths
}
