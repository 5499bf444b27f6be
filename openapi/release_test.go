package openapi_test

import (
	"testing"

	"github.com/fieldmerge/fieldmerge/openapi"
)

func TestEachReleaseHasItsKindsAndFields(t *testing.T) {
	for _, c := range []struct {
		version, has, lacks string
		hasNewField         bool
	}{
		{"1.34", "v1beta1", "", false},
		{"v1.36.2-eks-1", "v1beta1", "", true},
		{"1.38", "v1", "v1beta1", true},
		{"", "v1beta1", "", true},
	} {
		catalog, err := openapi.Builtin(), error(nil)
		if c.version != "" {
			catalog, err = catalog.WithKubernetesVersion(c.version)
		}
		if err != nil {
			t.Fatal(err)
		}
		const group = "resource.k8s.io/"
		kind, err := catalog.Lookup(group+c.has, "DeviceClass")
		if err != nil {
			t.Fatalf("%q: %v", c.version, err)
		}
		if removed, known := catalog.Removed(kind, group+"v1beta1"); !known || removed != (c.lacks != "") {
			t.Errorf("%q: v1beta1 is removed: %t, known: %t", c.version, removed, known)
		}
		driver, _ := catalog.Lookup("storage.k8s.io/v1", "CSIDriver")
		_, err = driver.Type.FromYAML(`{spec: {serviceAccountTokenInSecrets: true}}`)
		if (err == nil) != c.hasNewField {
			t.Errorf("%q: a field of 1.35 gives %v", c.version, err)
		}
	}
}

func TestOnlyEmbeddedReleasesCanBeChosen(t *testing.T) {
	for _, version := range []string{"", "1.33", "1.39", "1.3", "34", "latest"} {
		if _, err := openapi.Builtin().WithKubernetesVersion(version); err == nil {
			t.Errorf("%q is accepted", version)
		}
	}
}

func TestADocumentRecordsItsRelease(t *testing.T) {
	for info, want := range map[string]string{
		`{title: Kubernetes, version: v1.35.1}`:     "1.35",
		`{title: Kubernetes, version: v1.30.0}`:     "1.34",
		`{title: Kubernetes, version: unversioned}`: "",
		`{title: metrics, version: v1.35.0}`:        "",
	} {
		catalog, err := openapi.Load([]byte("openapi: 3.0.0\ninfo: " + info +
			"\ncomponents: {schemas: {a: {type: object, x-kubernetes-group-version-kind: [{group: a, version: v1, kind: A}]}}}"))
		if got := openapi.Join(openapi.Builtin(), catalog).KubernetesVersion(); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", info, got, err, want)
		}
	}
}
