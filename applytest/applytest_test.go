package applytest_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/fieldmerge/fieldmerge/applytest"
)

type (
	step   = applytest.Step
	expect = applytest.Expect
	paths  = map[string][]string
)

func TestRepair(t *testing.T) {
	for _, onServer := range []bool{false, true} {
		applytest.Run(t, applytest.Scenario{
			Name: fmt.Sprint("a merge schema, on a server: ", onServer), Server: onServer, Schema: before,
			Steps: []step{
				{Manager: "dns", Apply: `ports: [{port: 53, protocol: UDP}]`},
				{ChangeSchema: &after},
				{Repair: true, Expect: expect{Owners: paths{"dns": {
					`.ports[port=53,protocol="UDP"]`, `.ports[port=53,protocol="UDP"].port`, `.ports[port=53,protocol="UDP"].protocol`,
				}}}},
				{Manager: "dns", Apply: `ports: [{port: 80}]`, Expect: expect{Object: `ports: [{port: 80}]`}},
			},
		}, applytest.Scenario{
			Name: fmt.Sprint("a CRD, on a server: ", onServer), Server: onServer, Schema: applytest.Schema{File: "../examples/evolve/crd-old.yaml"},
			Steps: []step{
				{Manager: "dns", Apply: `spec: {ports: [{port: 53, protocol: UDP}]}`},
				{ChangeSchema: &applytest.Schema{File: "../examples/evolve/crd-new.yaml"}},
				{Repair: true},
				{Manager: "dns", Apply: `spec: {ports: [{port: 80, protocol: TCP}]}`, Expect: expect{Object: `spec: {ports: [{port: 80, protocol: TCP}]}`}},
			},
		})
	}
}

func TestAServerPrunesWhatANewDefinitionLacks(t *testing.T) {
	text, err := os.ReadFile("testdata/crd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	applytest.Run(t, applytest.Scenario{Server: true, Schema: applytest.Schema{Text: string(text)}, Steps: []step{
		{Manager: "m", Apply: map[string]any{"spec": map[string]string{"mode": "fast"}}},
		{ChangeSchema: &applytest.Schema{Text: strings.Replace(string(text), "mode:", "speed:", 1)}, Expect: expect{Object: `spec: {size: 1}`}},
	}})
}

func TestObjectsMayBeStructs(t *testing.T) {
	config := &corev1.ConfigMap{Data: map[string]string{"a": "p"}}
	applytest.Run(t, applytest.Scenario{Server: true, Steps: []step{{Manager: "m", Apply: config, Expect: expect{Object: config, Owners: paths{"m": {".data.a"}}}}}})
}

func TestMistakesInATable(t *testing.T) {
	for want, s := range map[string]step{
		".steps[0]: give exactly one of":    {Manager: "m"},
		".steps[0]: the step has no":        {Apply: "a: 1"},
		"step 1:1":                          {Manager: "m", Apply: "a: ["},
		".steps[0].subresource: it needs":   {Manager: "m", Apply: "a: 1", Subresource: "status"},
		"step 1 (repair): there is nothing": {Repair: true},
		"step 1 (apply by \"m\"): changed":  {Manager: "m", Apply: "a: 1", Expect: expect{Unchanged: true}},
	} {
		if err := (applytest.Scenario{Steps: []step{s}}).Check(); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFilesOfTheFirstRelease(t *testing.T) {
	applytest.RunFiles(t, "../examples/optional-key.yaml")
}

// TestFailuresReachTheTest runs itself in another process, where it must fail.
func TestFailuresReachTheTest(t *testing.T) {
	if os.Getenv("APPLYTEST_FAIL") != "" {
		applytest.Run(t, applytest.Scenario{Name: "wrong", Steps: []step{{Manager: "m", Apply: "a: 1", Expect: expect{Object: "a: 2"}}}})
		applytest.RunFiles(t, "testdata/crd.yaml")
		applytest.RunFiles(t, "absent/*")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	cmd.Env = append(os.Environ(), "APPLYTEST_FAIL=1")
	out, _ := cmd.CombinedOutput()
	for _, want := range []string{"FAIL: TestFailuresReachTheTest/wrong", "applytest_test.go:", "+ a: 1", "crd.yaml:1:1: not a scenario", "no file matches absent/*"} {
		if !strings.Contains(string(out), want) {
			t.Errorf("%q is not in:\n%s", want, out)
		}
	}
}
