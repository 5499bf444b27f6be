//go:build suites

package suites

// This file is never built. It makes `go mod tidy` keep what Kubernetes' own
// test suites and server need, since nothing else here imports their packages.
import (
	_ "k8s.io/apiextensions-apiserver"
	_ "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	_ "k8s.io/apimachinery/pkg/runtime"
	_ "k8s.io/apimachinery/pkg/util/managedfields"
	_ "k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	_ "k8s.io/apiserver/pkg/admission/plugin/policy/mutating/metrics"
	_ "k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	_ "k8s.io/apiserver/pkg/cel/common"
	_ "k8s.io/apiserver/pkg/endpoints"
	_ "k8s.io/apiserver/pkg/endpoints/handlers"
	_ "k8s.io/apiserver/pkg/endpoints/handlers/fieldmanager"
	_ "k8s.io/client-go/kubernetes/fake"
	_ "k8s.io/client-go/testing"
	_ "k8s.io/client-go/util/csaupgrade"
	_ "k8s.io/kube-openapi/pkg/schemaconv"
	_ "k8s.io/kubectl/pkg/cmd/apply"
	_ "sigs.k8s.io/controller-runtime/pkg/client/fake"
)
