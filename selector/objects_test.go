package selector_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/fieldmerge/fieldmerge/selector"
)

func mustObjects(t rapid.TB, spec selector.ObjectSpec) *selector.Objects {
	t.Helper()
	objects, err := selector.NewObjects(spec)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func matching(s *selector.Objects, objects []map[string]any) []string {
	var names []string
	for _, content := range objects {
		if object := (unstructured.Unstructured{Object: content}); s.Matches(content) {
			names = append(names, object.GetNamespace()+"/"+object.GetName())
		}
	}
	return names
}

func TestMatches(t *testing.T) {
	objects := slices.DeleteFunc(readObjects(t, "testdata/objects.yaml"), func(o map[string]any) bool {
		return o["kind"] != "RsMulti" && o["kind"] != "RsGlobal"
	})
	notProd := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "syncMy", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"prodOperator"}},
	}}
	for _, c := range []struct {
		spec selector.ObjectSpec
		want string
	}{
		{selector.ObjectSpec{Labels: "syncMy=devOperator"}, "team-a/multi-synced team-b/multi-synced /global-synced"},
		{selector.ObjectSpec{Labels: "syncMy=devOperator", Namespaces: []string{"team-a"}}, "team-a/multi-synced /global-synced"},
		{selector.ObjectSpec{Labels: "syncMy!=devOperator"}, "team-a/multi-plain team-b/multi-plain team-b/multi-other"},
		{selector.ObjectSpec{Labels: "!syncMy"}, "team-a/multi-plain team-b/multi-plain"},
		{selector.ObjectSpec{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"syncMy": "prodOperator"}}}, "team-b/multi-other"},
		{selector.ObjectSpec{Labels: "syncMy", LabelSelector: notProd, Namespaces: []string{"team-b"}}, "team-b/multi-synced /global-synced"},
		{selector.ObjectSpec{Fields: "metadata.name=multi-plain"}, "team-a/multi-plain team-b/multi-plain"},
		{selector.ObjectSpec{Names: []string{"multi-plain", "multi-other"}, Labels: "syncMy"}, "team-b/multi-other"},
	} {
		if got := strings.Join(matching(mustObjects(t, c.spec), objects), " "); got != c.want {
			t.Errorf("%+v: got %q, want %q", c.spec, got, c.want)
		}
	}
}

func TestFieldsReadAsOnAServer(t *testing.T) {
	for _, c := range []struct{ object, holds string }{
		{`{apiVersion: v1, kind: Pod}`, "spec.hostNetwork=false,spec.nodeName="},
		{`{apiVersion: v1, kind: Pod, spec: {hostNetwork: true}}`, "spec.hostNetwork=true"},
		{`{apiVersion: batch/v1, kind: Job}`, "status.successful=0"},
		{`{apiVersion: batch/v1, kind: Job, status: {succeeded: 1000000}}`, "status.successful=1000000"},
		{`{apiVersion: v1, kind: Event, reportingComponent: b, source: {component: a}}`, "source=a"},
		{`{apiVersion: v1, kind: Event, reportingComponent: b, source: {}}`, "source=b"},
		{`{apiVersion: g/v1, kind: Pod, spec: 3}`, "spec.hostNetwork="},
	} {
		content := object(t, c.object)
		if !mustObjects(t, selector.ObjectSpec{Fields: c.holds}).Matches(content) {
			t.Errorf("%s does not match %s", c.object, c.holds)
		}
		if opposite := strings.ReplaceAll(c.holds, "=", "!="); mustObjects(t, selector.ObjectSpec{Fields: opposite}).Matches(content) {
			t.Errorf("%s matches %s", c.object, opposite)
		}
	}
}

func TestCheckRefusesWhatAServerWould(t *testing.T) {
	pods, err := exampleCatalog(t).Select(selector.Resources{Terms: "pods"})
	if err != nil {
		t.Fatal(err)
	}
	misspelt := mustObjects(t, selector.ObjectSpec{Fields: "spec.nodename!=a"})
	if err := misspelt.Check(pods[0]); err == nil || !strings.Contains(err.Error(), "spec.nodeName") {
		t.Errorf("got %v, want an error that lists the fields", err)
	}
	if err := mustObjects(t, selector.ObjectSpec{Fields: "spec.nodeName!=a"}).Check(pods[0]); err != nil {
		t.Error(err)
	}
	if err := misspelt.Check(selector.Resource{}); err != nil {
		t.Errorf("with unknown fields: %v", err)
	}
}

func TestBadSpecs(t *testing.T) {
	for _, spec := range []selector.ObjectSpec{
		{Labels: "a in b"},
		{Fields: "a"},
		{LabelSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}},
		{Namespaces: []string{"a", ""}},
		{Names: []string{".."}},
	} {
		if _, err := selector.NewObjects(spec); err == nil {
			t.Errorf("%+v was accepted", spec)
		}
	}
}

// answer plays a server, which knows nothing but the requests.
func answer(t *rapid.T, requests []selector.Request, objects []map[string]any) []string {
	var names []string
	for _, request := range requests {
		byLabel, err := labels.Parse(request.Options.LabelSelector)
		if err != nil {
			t.Fatal(err)
		}
		byField := fields.ParseSelectorOrDie(request.Options.FieldSelector)
		for _, content := range objects {
			o := unstructured.Unstructured{Object: content}
			if (request.Namespace == "" || request.Namespace == o.GetNamespace()) && byLabel.Matches(labels.Set(o.GetLabels())) &&
				byField.Matches(fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}) {
				names = append(names, o.GetNamespace()+"/"+o.GetName())
			}
		}
	}
	slices.Sort(names)
	return names
}

func TestScopeNeverChangesTheMeaning(t *testing.T) {
	namespaces := []string{"n0", "n1", "n2"}
	someLabels := rapid.MapOf(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom([]string{"x", "y", ""}))
	resource := selector.Resource{Namespaced: true}
	rapid.Check(t, func(t *rapid.T) {
		var objects []map[string]any
		for i := range 9 {
			var o unstructured.Unstructured
			o.SetNamespace(namespaces[i/3])
			o.SetName(fmt.Sprint("o", i%3))
			o.SetLabels(someLabels.Draw(t, "labels"))
			objects = append(objects, o.Object)
		}
		spec := selector.ObjectSpec{
			Labels:        rapid.SampledFrom([]string{"", "a", "!a", "a=x", "a!=x,b", "b in (x,y)", "a notin (y)", "a="}).Draw(t, "string"),
			LabelSelector: &metav1.LabelSelector{MatchLabels: someLabels.Draw(t, "matchLabels")},
			Fields:        rapid.SampledFrom([]string{"", "metadata.name!=o1", "metadata.namespace=n1"}).Draw(t, "fields"),
			Names:         rapid.SliceOfN(rapid.SampledFrom([]string{"o0", "o1", "a,b=c"}), 0, 3).Draw(t, "names"),
		}
		want := matching(mustObjects(t, spec), objects)

		for _, scopes := range [][][]string{{nil}, {namespaces}, {{"n0"}, {"n1", "n1"}, {"n2"}}} {
			var matched, answered []string
			for _, spec.Namespaces = range scopes {
				scoped := mustObjects(t, spec)
				matched = append(matched, matching(scoped, objects)...)
				answered = append(answered, answer(t, scoped.Requests(resource), objects)...)
			}
			if !slices.Equal(matched, want) || !slices.Equal(answered, want) {
				t.Fatalf("in %v: matched %v, requested %v, want %v", scopes, matched, answered, want)
			}
		}
	})
}
