package evolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/fieldmerge/fieldmerge/evolve"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/openapi"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) map[string]any {
	return must(manifest.Parse("test", []byte(text)))[0].Value.(map[string]any)
}

// crdOf returns a CRD for Widget. Spec holds further fields of its spec.
func crdOf(spec string, versions ...string) *openapi.Catalog {
	return must(openapi.FromCRD(parse(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {` + spec +
		` group: example.com, names: {kind: Widget}, versions: [` + strings.Join(versions, ", ") + `]}}`)))
}

// version is one version of a CRD, whose .spec.f has the given schema. v1 is stored.
func version(name, field string) string {
	properties := "note: {type: string}"
	if field != "" {
		properties += ", f: " + field
	}
	return fmt.Sprintf(`{name: %s, served: true, storage: %v, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}`,
		name, name == "v1", properties)
}

func crd(field string) *openapi.Catalog { return crdOf("", version("v1", field)) }

// keyed is a CRD's keyed list. Its items have name and value, and any more fields.
func keyed(keys, required, more string) string {
	return `{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [` + keys + `], items: {type: object, required: [` + required +
		`], properties: {name: {type: string}, value: {type: string}, ` + more + `}}}`
}

func mergeTypes(types string) *openapi.Catalog {
	return must(must(openapi.Load([]byte("types:\n" + types))).WithType("root"))
}

// mergeList is a merge schema in which .spec.f is like keyed.
func mergeList(keys, more string) *openapi.Catalog {
	return mergeTypes(`- {name: root, map: {fields: [{name: spec, type: {map: {fields: [{name: f, type: {list: {
    elementRelationship: associative, keys: [` + keys + `], elementType: {map: {fields: [
    {name: name, type: {scalar: string}}, {name: value, type: {scalar: string}}, ` + more + `]}}}}}]}}}]}}`)
}

const (
	text       = `{type: string}`
	zone       = `zone: {type: string}`
	eastZone   = `zone: {type: string, default: east}`
	westZone   = `zone: {type: string, default: west}`
	mergeZone  = `{name: zone, type: {scalar: string}}`
	mergeEast  = `{name: zone, type: {scalar: string}, default: east}`
	granular   = `{type: object, properties: {a: {type: string}, b: {type: string}}}`
	atomic     = `{type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}, b: {type: string}}}`
	open       = `{type: object, x-kubernetes-preserve-unknown-fields: true}`
	plainList  = `{type: array, items: {type: string}}`
	set        = `{type: array, x-kubernetes-list-type: set, items: {type: string}}`
	atomicList = `{type: array, items: {type: object, properties: {name: {type: string}, value: {type: string}}}}`
)

// wantFindings compares findings as lines of severity, rule, path and manager.
func wantFindings(t *testing.T, what string, findings []evolve.Finding, want []string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Path, " ", f.Manager)), " "))
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func isUnsafe(f evolve.Finding) bool { return f.Severity == evolve.SeverityUnsafe }
