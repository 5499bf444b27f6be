package selector_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/selector"
)

func readObjects(t *testing.T, path string) []map[string]any {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var objects []map[string]any
	for document := range strings.SplitSeq(string(data), "\n---\n") {
		objects = append(objects, object(t, document))
	}
	return objects
}

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	var content map[string]any
	if err := yaml.Unmarshal([]byte(text), &content); err != nil {
		t.Fatal(err)
	}
	return content
}

func exampleCatalog(t *testing.T) selector.Catalog {
	t.Helper()
	catalog, err := selector.Offline(readObjects(t, "testdata/crds.yaml")...)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func selected(t *testing.T, catalog selector.Catalog, s selector.Resources) string {
	t.Helper()
	resources, err := catalog.Select(s)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, r := range resources {
		names = append(names, strings.TrimSuffix(r.String(), ".example.test"))
	}
	return strings.Join(names, " ")
}

func TestTerms(t *testing.T) {
	catalog := exampleCatalog(t)
	for terms, want := range map[string]string{
		"kopfcat":                        "rsmultis.v1beta2 rssimples.v1beta1",
		"KopfCat.example.test":           "rsmultis.v1beta2 rssimples.v1beta1",
		"kopfcat.v1beta1.example.test":   "rsmultis.v1beta1 rssimples.v1beta1",
		"kopfcat.v1beta2":                "rsmultis.v1beta2",
		"kopfcat,rsmultis":               "rsmultis.v1beta2 rssimples.v1beta1",
		"kopfcat,rsm.v1beta1":            "rssimples.v1beta1 rsmultis.v1beta1",
		"rsm.v1beta1,rsm.v1beta2":        "rsmultis.v1beta1 rsmultis.v1beta2",
		"rss, rsm":                       "rssimples.v1beta1 rsmultis.v1beta2",
		"RSSIMPLE":                       "rssimples.v1beta1",
		"rssimples.example":              "rssimples.v1beta1",
		"rssimples.v1beta1.example.test": "rssimples.v1beta1",
		"RsMulti.v1beta1.example.test":   "rsmultis.v1beta1",
		"example.test":                   "rsmultis.v1beta2 rsglobals.v1beta1 rssimples.v1beta1",
		"*.v1beta2.example.test":         "rsmultis.v1beta2",
		"batch":                          "cronjobs.v1.batch jobs.v1.batch",
		"events":                         "events.v1.core",
		"ev.events.k8s.io":               "events.v1.events.k8s.io",
		"hpa":                            "horizontalpodautoscalers.v2.autoscaling",
		"hpa.v1.autoscaling":             "horizontalpodautoscalers.v1.autoscaling",
		"pods.v1.,po.,pod.v1,Pod.core":   "pods.v1.core",
	} {
		t.Run(terms, func(t *testing.T) {
			if got := selected(t, catalog, selector.Resources{Terms: terms}); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestOneVersionRuleForEveryKindOfTerm(t *testing.T) {
	onlyMultis := slices.DeleteFunc(exampleCatalog(t), func(r selector.Resource) bool { return r.Plural != "rsmultis" })
	notPreferred := func(r selector.Resource) bool { return !r.Preferred }
	for _, name := range []string{"rsmultis", "rsmulti", "rsm", "RsMulti", "kopfcat", "*"} {
		for _, c := range []struct {
			selector selector.Resources
			want     string
		}{
			{selector.Resources{Terms: name}, "rsmultis.v1beta2"},
			{selector.Resources{Terms: name + ".v1beta1.example.test"}, "rsmultis.v1beta1"},
			{selector.Resources{Terms: name, AllVersions: true}, "rsmultis.v1beta2 rsmultis.v1beta1"},
			{selector.Resources{Terms: name, Predicate: notPreferred}, "rsmultis.v1beta1"},
		} {
			if got := selected(t, onlyMultis, c.selector); got != c.want {
				t.Errorf("%+v: got %q, want %q", c.selector, got, c.want)
			}
		}
	}
}

func TestPredicateSeesEveryServedVersionOnce(t *testing.T) {
	catalog := exampleCatalog(t)
	var seen selector.Catalog
	got := selected(t, catalog, selector.Resources{Predicate: func(r selector.Resource) bool {
		seen = append(seen, r)
		return r.Group == "example.test" && r.Preferred
	}})
	if got != "rsmultis.v1beta2" {
		t.Errorf("selected %q", got)
	}
	if diff := cmp.Diff(catalog, seen); diff != "" {
		t.Error(diff)
	}
}

func TestEachResourceIsSelectedByItsOwnText(t *testing.T) {
	catalog := exampleCatalog(t)
	for _, r := range catalog {
		got, err := catalog.Select(selector.Resources{Terms: r.String()})
		if diff := cmp.Diff([]selector.Resource{r}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", r, err, diff)
		}
	}
}

func TestPreferredVersionWinsWhereverItIsListed(t *testing.T) {
	catalog := selector.Catalog{{Group: "g", Version: "v2", Plural: "as"}, {Group: "g", Version: "v1", Plural: "as", Preferred: true}}
	if got := selected(t, catalog, selector.Resources{}); got != "as.v1.g" {
		t.Errorf("got %q", got)
	}
}

func TestNoMatchSuggests(t *testing.T) {
	catalog := exampleCatalog(t)
	for term, want := range map[string][]string{
		"rssimples.v1beta2.example.test": {"rssimples.v1beta1.example.test"},
		"deploy.batch":                   {"deploy.v1.apps"},
		"deploymnets":                    {"deployments"},
		"nosuch":                         nil,
		"*.nosuch":                       nil,
		".":                              nil,
	} {
		_, err := catalog.Select(selector.Resources{Terms: "pods," + term})
		var noMatch *selector.NoMatchError
		if !errors.As(err, &noMatch) || noMatch.Term != term || !slices.Equal(noMatch.Suggestions, want) {
			t.Errorf("%s: got %v, want suggestions %v", term, err, want)
		}
	}
	if _, err := catalog.Select(selector.Resources{Terms: "pods,"}); err == nil {
		t.Error("an empty term was accepted")
	}
}

func TestOfflineDefinitions(t *testing.T) {
	const crd = `{metadata: {name: as.g}, spec: {group: g, names: {plural: as, kind: A}, versions: VERSIONS}}`
	with := func(versions string) map[string]any { return object(t, strings.Replace(crd, "VERSIONS", versions, 1)) }

	catalog, err := selector.Offline(
		with(`[{name: v9, served: true}]`),
		with(`[{name: v2alpha1, served: true}, {name: v3, served: false}, {name: v1, served: true}, {name: v2beta1, served: true}]`),
	)
	if err != nil {
		t.Fatal(err)
	}
	if got := selected(t, catalog, selector.Resources{Terms: "a", AllVersions: true}); got != "as.v1.g as.v2beta1.g as.v2alpha1.g" {
		t.Errorf("got %q", got)
	}
	for _, broken := range []map[string]any{with(`[]`), with(`v1`), with(`[{served: "yes"}]`), {"metadata": map[string]any{"name": "as.g"}}} {
		if _, err := selector.Offline(broken); err == nil || !strings.Contains(err.Error(), `"as.g"`) {
			t.Errorf("%v: got %v, want an error that names the definition", broken, err)
		}
	}
}
