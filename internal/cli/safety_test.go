package cli

import (
	"encoding/base64"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
)

// hostile clears the screen and forges a line. It is written for a quoted YAML string.
const hostile = `x\e[2J\x9b\u202e\r\nFORGED`

func hostileSecret(password, more string) string {
	return `{apiVersion: v1, kind: Secret, type: "TEXT", data: {"TEXT": ` + password + `, plain: ` + password + `},
  metadata: {name: "TEXT", namespace: "TEXT", finalizers: ["TEXT"], ownerReferences: [{uid: "TEXT", name: "TEXT"}],
    annotations: {"TEXT": "TEXT` + password[:1] + `", kubectl.kubernetes.io/last-applied-configuration: '{"data": {"plain": "` + password + `"}}'}` + more + `}}`
}

const hostileEntries = `, resourceVersion: "1", managedFields: [
  {manager: "TEXT", operation: Update, apiVersion: v1, subresource: "TEXT", fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:TEXT": {}, "f:goneTEXT": {}}}},
  {manager: "TEXT", operation: Update, apiVersion: v1, fieldsType: FieldsV1,
    fieldsV1: {"f:data": {"f:plain": {}, "f:TEXT": {}}, "f:metadata": {"f:annotations": {"f:kubectl.kubernetes.io/last-applied-configuration": {}}}}},
  {manager: m, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:type": {}, "f:data": {"f:plain": {}, "f:TEXT": {}}}}`

func hostileCRD(listType string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "TEXT"}, spec: {group: example.com,
  scope: Namespaced, names: {kind: Thing, plural: things, shortNames: ["TEXT"], categories: ["TEXT"]}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, properties: {"TEXT": {type: array, x-kubernetes-list-type: ` + listType + `, items: {type: string}}}}}}]}}`
}

// writeHostileFiles fills the current folder. encode is how an editor saved them.
func writeHostileFiles(t *testing.T, encode func(string) string) {
	t.Helper()
	password := base64.StdEncoding.EncodeToString([]byte("hunter2hunter2"))
	for name, text := range map[string]string{
		"live":    hostileSecret(password, hostileEntries+"]"),
		"damaged": hostileSecret(password, hostileEntries+`, {manager: "TEXT", operation: "TEXT"}, {operation: Apply, apiVersion: "TEXT", fieldsType: FieldsV1, fieldsV1: {"k:TEXT": {}}}]`),
		"changed": hostileSecret("bmV3"+password, ""),
		"dropped": `{apiVersion: v1, kind: Secret, metadata: {name: "TEXT"}, stringData: {other: hunter2}}`,
		"faulty":  `{apiVersion: v1, kind: Secret, metadata: {name: "TEXT"}, "TEXT": 1, data: hunter2, stringData: {"TEXT": [hunter2], pin: 7654321}}`,
		"broken":  "{apiVersion: v1, kind: Secret, \"TEXT\": 1, stringData: {a: *hunter2}}",
		"twice":   `{a: 1, "TEXT": 1, "TEXT": 2}`,
		"unknown": `{apiVersion: "TEXT", kind: "TEXT", metadata: {name: a}}`,
		"old":     hostileCRD("set"),
		"new":     hostileCRD("atomic"),
		"thing": `{apiVersion: example.com/v1, kind: Thing, "TEXT": ["TEXT"], metadata: {name: "TEXT", managedFields: [
  {manager: "TEXT", operation: Apply, apiVersion: example.com/v1, fieldsType: FieldsV1, fieldsV1: {"f:TEXT": {'v:"gone"': {}}}},
  {manager: m, operation: Apply, apiVersion: "example.com/TEXT", fieldsType: FieldsV1, fieldsV1: {"f:TEXT": {}}}]}}`,
		"scenario": `{format: 1, name: "TEXT", schema: {deduced: true}, steps: [{manager: "TEXT", apply: {"TEXT": "TEXT"}},
  {manager: m, apply: {"TEXT": 1}, expect: {object: {"TEXT": 2}}}]}`,
		"secret-scenario": `{format: 1, name: s, schema: {deduced: true}, steps: [{manager: m,
  apply: {apiVersion: v1, kind: Secret, stringData: {a: hunter2}}, expect: {object: {apiVersion: v1, kind: Secret, stringData: {a: hunter2x}}}}]}`,
	} {
		check(t, os.WriteFile(name, []byte(encode(strings.ReplaceAll(text, "TEXT", hostile))), 0o600))
	}
}

var hostileCommands = []string{
	"apply -f changed --live live --field-manager m",
	"apply -f changed --live live --field-manager m --force-conflicts",
	"apply -f changed --live live --field-manager m --explain -o yaml",
	"apply -f changed --live live --field-manager m -o markdown", "apply -f changed --field-manager m --full", "apply -f changed --field-manager m --summary",
	"apply -f old --live live --field-manager m --prune", "apply -f old --live live --field-manager m --prune -o markdown",
	"drift -f changed --live live --field-manager m", "drift -f dropped --live live --field-manager m -o markdown", "drift -f changed --live live --field-manager m -o yaml",
	"drift -f changed --live thing --field-manager m -o yaml", "drift -f faulty --live live --field-manager m",
	"apply -f changed --live damaged --field-manager m",
	"apply -f dropped --live live --field-manager m",
	"apply -f dropped --live faulty --field-manager m",
	"apply -f faulty --field-manager m",
	"apply -f unknown --field-manager m",
	"update -f changed --live live --field-manager m",
	"update -f faulty --live live --field-manager m",
	"owners -f live --now 2027-01-01T00:00:00Z", "owners -f damaged", "owners -f faulty", "owners -f broken", "owners -f twice", "owners -f unknown",
	"owners -f live --field .data", "owners -f live --manager m", "owners -f live --unowned",
	"managers -f live", "managers -f damaged", "managers -f thing --schema old",
	"extract -f live --manager m",
	"transfer -f live --from m --to n --manifest dropped", "transfer -f live --unowned --to n --full", "transfer -f live --from m --to n --manifest faulty",
	"forget -f live --manager m", "forget -f damaged --damaged",
	"diff live changed", "diff live dropped", "diff live faulty", "diff live thing",
	"validate -f faulty",
	"evolve --old old --new new -f thing", "evolve --old new --new old -f thing --fix",
	"resources -f old",
	"play scenario", "play secret-scenario",
}

var secrets = regexp.MustCompile("hunter2|aHVudGVy|7654321")

func runLine(t *testing.T, line string) string {
	t.Helper()
	var out strings.Builder
	Run(t.Context(), strings.Fields("fieldmerge "+line), strings.NewReader(""), &out, &out)
	return out.String()
}

func TestUsersTextStaysText(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "kubeconfig")
	writeHostileFiles(t, func(text string) string { return text })
	for _, line := range hostileCommands {
		out := runLine(t, line)
		if !strings.Contains(out, "FORGED") && !strings.Contains(out, "(secret)") && !strings.Contains(line, "broken") {
			t.Errorf("%s shows none of the input, and so proves nothing:\n%s", line, out)
		}
		for printed := range strings.SplitSeq(out, "\n") {
			if strings.HasPrefix(strings.TrimSpace(printed), "FORGED") || strings.ContainsFunc(printed, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("%s prints %q", line, printed)
			}
			// Away from a terminal, what extract prints is a manifest for a program.
			if secrets.MatchString(printed) && !strings.HasPrefix(line, "extract") {
				t.Errorf("%s gives away a secret: %s", line, printed)
			}
		}
	}
	if out := runLine(t, hostileCommands[0]+" --show-secrets"); !strings.Contains(out, "aHVudGVy") {
		t.Errorf("--show-secrets shows none:\n%s", out)
	}
	for _, cmd := range newTestRoot().Commands() {
		covered := slices.ContainsFunc(hostileCommands, func(line string) bool { return strings.HasPrefix(line, cmd.Name()+" ") })
		if readsNoFiles := []string{"completion", "help", "schema", "version"}; !covered && !slices.Contains(readsNoFiles, cmd.Name()) {
			t.Errorf("%s is not tried on hostile text", cmd.Name())
		}
	}
}

// TestEveryCommandReadsWindowsFiles saves objects, schemas and scenarios as
// PowerShell does, with an empty document after them.
func TestEveryCommandReadsWindowsFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUBECONFIG", "kubeconfig")
	writeHostileFiles(t, func(text string) string { return text })
	want := map[string]string{}
	for _, line := range hostileCommands {
		want[line] = runLine(t, line)
	}
	writeHostileFiles(t, func(text string) string {
		text = strings.ReplaceAll(text+"\n--- # nothing\n", "\n", "\r\n")
		encoded, err := xunicode.UTF16(xunicode.LittleEndian, xunicode.UseBOM).NewEncoder().String(text)
		check(t, err)
		return encoded
	})
	for _, line := range hostileCommands {
		if got := runLine(t, line); got != want[line] {
			t.Errorf("%s prints\n%s\nand for a clean file\n%s", line, got, want[line])
		}
	}
}
