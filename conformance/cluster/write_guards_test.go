package cluster_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const mutatedLabel = "mutated"

// startMutator registers a webhook on loopback. On each update of an object with the label,
// it changes a ConfigMap, and refuses a Secret in words that quote it.
func (s shell) startMutator() {
	s.t.Helper()
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/data/image","value":"mirror/web"}]`),
		}
		if review.Request.Kind.Kind == "Secret" {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: string(review.Request.Object.Raw)}}
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.t.Cleanup(webhook.Close)
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw}))
	s.apply("test", fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: mutator}, webhooks: [{
  name: mutator.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q},
  objectSelector: {matchLabels: {%s: "yes"}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps, secrets]}]}]}`,
		webhook.URL, authority, mutatedLabel))
	s.t.Cleanup(func() {
		webhooks := s.server.Client.Resource(admissionregistrationv1.SchemeGroupVersion.WithResource("mutatingwebhookconfigurations"))
		if err := webhooks.Delete(context.Background(), "mutator", metav1.DeleteOptions{}); err != nil {
			s.t.Error(err)
		}
	})
	s.run("kubectl create configmap probe -n default --from-literal a=b --dry-run=client -o yaml | kubectl apply -f -")
	s.eventually(`kubectl patch configmap probe -n default --dry-run=server -o yaml -p '{"metadata":{"labels":{"` + mutatedLabel + `":"yes"}}}' | grep mirror/web`)
}

func TestMutatingAdmission(t *testing.T) {
	s := newShell(t)
	s.startMutator()
	n := s.newNamespace("admission")
	n.set("web", "old", "x", "1", mutatedLabel+"=yes")
	before := s.snapshot("cm -n admission --show-managed-fields")
	s.exits(2, "fieldmerge transfer cm -n admission --from old --to new --write").prints("Wrote 0 objects; 1 failed.").reports("left alone", ".data.image")
	s.wantSnapshot("cm -n admission --show-managed-fields", before)

	s.apply("old", "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: admission, labels: {"+mutatedLabel+": 'yes'}}, data: {a: aHVudGVy}}")
	const line = "fieldmerge transfer secrets -n admission --from old --to new --write"
	if stderr := s.exits(2, line).reports("the server answered 400").stderr; strings.Contains(stderr, "aHVudGVy") {
		t.Errorf("the Secret shows: %s", stderr)
	}
	s.exits(2, line+" --show-secrets").reports("aHVudGVy")
}

func TestSizeLimit(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("large")
	const entries = `[{"op":"add","path":"/metadata/managedFields","value":[
		{"manager":"old","operation":"Apply","apiVersion":"v1","fieldsType":"FieldsV1","fieldsV1":{"f:data":{"f:x":{}}}}]}]`
	// Each key costs about 1,000 bytes, and 200 more once it has an owner. "<" is six bytes in JSON.
	for name, keys := range map[string]int{"fits": 1250, "too-large": 1305} {
		data := map[string]any{"x": "1"}
		for i := range keys {
			data[fmt.Sprintf("%0200d", i)] = strings.Repeat("<", 10) + strings.Repeat("v", 790)
		}
		obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}, "data": data}}
		must(n.client.Create(t.Context(), obj, metav1.CreateOptions{}))
		must(n.client.Patch(t.Context(), name, types.JSONPatchType, []byte(entries), metav1.PatchOptions{}))
	}
	s.exits(2, "fieldmerge transfer cm -n large --unowned --to new --write").prints("Wrote 1 object; 1 failed.").reports("too-large: the new managedFields would take the object past")
	n.wantOwners("too-large", "old:x")

	// The refusal was needed.
	s.run("fieldmerge transfer cm/too-large -n large --unowned --to new -o patch > patch; kubectl patch cm too-large -n large --type json --patch-file patch")
	n.wantOwners("too-large", "")
	s.run("kubectl delete cm --all -n large")
}

func TestObjectsOutsideTheNamespace(t *testing.T) {
	s := newShell(t)
	s.newNamespace("outside").set("c", "outsider", "x", "1")
	s.apply("outsider", "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: outside, labels: {a: b}}}")
	const line = "fieldmerge transfer cm,clusterroles -n outside --from outsider --to new"
	s.run(line).prints("2 of ").reports("this changes 1 object outside any namespace too", "--namespaced")
	if stderr := s.run(line + " --namespaced").prints("1 of 1 object").stderr; stderr != "" {
		t.Error(stderr)
	}
}

// A real server would probe other ports to answer for componentstatuses, so the relay does.
func TestResourceWithoutUID(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("no-uid")
	n.set("c", "old", "x", "1")
	s.run("fieldmerge forget cm -n no-uid --manager old --write")
	mocked, _ := s.intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !strings.Contains(r.URL.Path, "componentstatuses") {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion":"v1","kind":"ComponentStatusList","metadata":{},"items":[{"metadata":{"name":"etcd-0"},"conditions":[{"type":"Healthy"}]}]}`)
	})
	mocked.run("fieldmerge transfer cs,cm -n no-uid --unowned --to new --write --undo-file undo").prints("Wrote 1 object.").reports("passed over componentstatuses")
	n.wantOwners("c", "new:x")
	mocked.run("fieldmerge transfer --undo undo --write").prints("Restored 1 object.")
	n.wantOwners("c", "")
}

// TestUndoOfVersion1 turns a fresh file into what the first release wrote.
func TestUndoOfVersion1(t *testing.T) {
	s := newShell(t)
	n := s.newNamespace("version-1")
	n.set("a", "old", "x", "1")
	n.set("b", "old", "x", "1")
	refusing, _ := s.relay(func(r *http.Request) bool { return !isRealPatch(r) || strings.HasSuffix(r.URL.Path, "/a") })
	refusing.exits(2, "fieldmerge transfer cm -n version-1 --from old --to new --write --undo-file undo")
	s.run(`grep -v '^{"uid"' undo | sed 's/"version":2/"version":1/; s/"state":"planned",//' > old; cp old copy`)
	n.set("b", "new", "x", "1")
	s.run("fieldmerge transfer --undo old --write; cmp old copy").prints("Restored 1 object; 1 needed no change.")
	n.wantOwners("a", "old:x")
	n.wantOwners("b", "new:x old:x")
}
