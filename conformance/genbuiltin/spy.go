package main

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin/resources"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// A spy is a stock server with a mutating webhook on loopback. That sees each object
// after its defaults and before its validation, so the object need not be valid.
type spy struct {
	server  *testserver.Server
	webhook *httptest.Server
	seen    chan []byte
}

// These would change an object before the webhook sees it, or refuse it.
const otherAdmission = "--disable-admission-plugins=ServiceAccount,Priority,DefaultTolerationSeconds,TaintNodesByCondition," +
	"StorageObjectInUseProtection,LimitRanger,RuntimeClass"

func startSpy(assets string) (*spy, error) {
	server, err := testserver.Start(assets, otherAdmission)
	if err != nil {
		return nil, err
	}
	s := &spy{server: server, seen: make(chan []byte, 1)}
	s.webhook = httptest.NewTLSServer(http.HandlerFunc(s.review))
	if err := s.register(); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *spy) stop() error {
	defer s.webhook.Close()
	return s.server.Stop()
}

// review refuses every sample, once it has seen it.
func (s *spy) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.seen <- review.Request.Object.Raw
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID}
	_ = json.NewEncoder(w).Encode(review) // The server reports an answer that is cut short.
}

func (s *spy) register() error {
	configuration := builtin.Kind{APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration"}
	hook := decodeSamples(configuration, `[{webhooks: [{name: spy.example.test, admissionReviewVersions: [v1], sideEffects: None,
  matchConditions: [{name: samples, expression: 'request.dryRun'}],
  rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE], resources: ["*"]}]}]}]`)[0]
	object.Set(hook, "spy", "metadata", "name")
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.webhook.Certificate().Raw})
	object.Maps(hook, "webhooks")[0]["clientConfig"] = map[string]any{"url": s.webhook.URL, "caBundle": bundle}
	if _, err := s.create(configuration, hook, metav1.CreateOptions{}); err != nil {
		return err
	}
	configMap := builtin.Kind{APIVersion: "v1", Kind: "ConfigMap"}
	return wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := s.create(configMap, decodeSamples(configMap, "[{}]")[0], dryRun)
		if err != nil && len(s.seen) > 0 {
			<-s.seen
			return true, nil
		}
		return false, err
	})
}

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// create returns nothing for a kind that is not stored.
func (s *spy) create(kind builtin.Kind, obj map[string]any, options metav1.CreateOptions) (*unstructured.Unstructured, error) {
	groupName, versionName := object.SplitAPIVersion(kind.APIVersion)
	for _, group := range resources.Builtin() {
		for _, version := range group.Versions {
			for _, r := range version.Resources {
				if group.Name != groupName || version.Name != versionName || r.Kind != kind.Kind || !slices.Contains(r.Verbs, "patch") {
					continue
				}
				namespace := ""
				if r.Namespaced {
					namespace = "default"
				}
				resource := schema.GroupVersionResource{Group: groupName, Version: versionName, Resource: r.Plural}
				return s.server.Client.Resource(resource).Namespace(namespace).Create(context.Background(), &unstructured.Unstructured{Object: obj}, options)
			}
		}
	}
	return nil, nil
}

// defaulted returns what the server makes of an object, or nil if it stores no such kind.
func (s *spy) defaulted(kind builtin.Kind, sent map[string]any) (obj map[string]any, err error) {
	created, err := s.create(kind, sent, dryRun)
	switch {
	case len(s.seen) > 0:
		return obj, kjson.UnmarshalCaseSensitivePreserveInts(<-s.seen, &obj)
	case created != nil && err == nil && unspiedSamples[kind.Kind] != "":
		return created.Object, nil
	case apierrors.IsNotFound(err), created == nil && err == nil:
		return nil, nil
	}
	return nil, fmt.Errorf("the webhook saw nothing (%w)", err)
}

const (
	someRule     = `{apiGroups: [none.example.test], apiVersions: [v1], operations: [CREATE], resources: [nothings]}`
	someWebhooks = `[{webhooks: [{name: none.example.test, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {service: {namespace: default, name: none}}, rules: [` + someRule + `]}]}]`
)

// unspiedSamples has valid objects of the kinds that no webhook gets to see. They are never stored.
var unspiedSamples = map[string]string{
	"MutatingWebhookConfiguration":     someWebhooks,
	"ValidatingWebhookConfiguration":   someWebhooks,
	"ValidatingAdmissionPolicy":        `[{spec: {matchConstraints: {resourceRules: [` + someRule + `]}, validations: [{expression: "true"}]}}]`,
	"ValidatingAdmissionPolicyBinding": `[{spec: {policyName: none, validationActions: [Audit], matchResources: {}}}]`,
}

func decodeSamples(kind builtin.Kind, text string) (samples []map[string]any) {
	if err := yaml.Unmarshal([]byte(text), &samples); err != nil {
		panic(err)
	}
	for _, sample := range samples {
		sample["apiVersion"], sample["kind"], sample["metadata"] = kind.APIVersion, kind.Kind, map[string]any{"name": "sample"}
	}
	return samples
}
