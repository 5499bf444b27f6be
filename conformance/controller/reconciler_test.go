package controller_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	appsconfig "k8s.io/client-go/applyconfigurations/apps/v1"
	coreconfig "k8s.io/client-go/applyconfigurations/core/v1"
	metaconfig "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi/cluster"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const fieldManager = "web-operator"

// reconciler keeps a Deployment for each ConfigMap that names an image.
type reconciler struct {
	client.Client
	server managedfields.Server
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var parent corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &parent); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	config := deploymentFor(&parent)

	var live appsv1.Deployment // It stays empty if there is none.
	if err := r.Get(ctx, request.NamespacedName, &live); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if needed, err := r.server.NeedsApply(&live, config, fieldManager); err != nil || !needed {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, r.Apply(ctx, config, client.FieldOwner(fieldManager), client.ForceOwnership)
}

func deploymentFor(parent *corev1.ConfigMap, more ...*coreconfig.EnvVarApplyConfiguration) *appsconfig.DeploymentApplyConfiguration {
	labels := map[string]string{"app.kubernetes.io/name": parent.Name, "app.kubernetes.io/managed-by": fieldManager}
	probe := coreconfig.Probe().WithHTTPGet(coreconfig.HTTPGetAction().WithPath("/ready").WithPort(intstr.FromString("http")))
	container := coreconfig.Container().WithName("web").WithImage(parent.Data["image"]).WithArgs("--port", "8080").
		WithPorts(coreconfig.ContainerPort().WithName("http").WithContainerPort(8080)).
		WithEnv(coreconfig.EnvVar().WithName("MODE").WithValue("fast"), coreconfig.EnvVar().WithName("REGION").WithValue("east")).WithEnv(more...).
		WithResources(coreconfig.ResourceRequirements().WithRequests(corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("64Mi")})).
		WithReadinessProbe(probe).WithLivenessProbe(probe).
		WithVolumeMounts(coreconfig.VolumeMount().WithName("settings").WithMountPath("/etc/web"))
	return appsconfig.Deployment(parent.Name, parent.Namespace).WithLabels(labels).
		WithOwnerReferences(metaconfig.OwnerReference().WithAPIVersion("v1").WithKind("ConfigMap").WithName(parent.Name).WithUID(parent.UID).WithController(true)).
		WithSpec(appsconfig.DeploymentSpec().WithReplicas(2).WithSelector(metaconfig.LabelSelector().WithMatchLabels(labels)).
			WithTemplate(coreconfig.PodTemplateSpec().WithLabels(labels).WithSpec(coreconfig.PodSpec().WithContainers(container).
				WithVolumes(coreconfig.Volume().WithName("settings").WithConfigMap(coreconfig.ConfigMapVolumeSource().WithName(parent.Name))))))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestReconcilerSavesRequests gives ten objects a life of status updates, with one new image and
// one edit by hand. Without the guard, each reconcile would send an apply.
func TestReconcilerSavesRequests(t *testing.T) {
	const namespace, objects, statusUpdates = "default", 10, 20
	var reconciles, applies atomic.Int64
	ctx, config := t.Context(), rest.CopyConfig(testserver.Shared(t).Config)
	user, err := client.New(config, client.Options{})
	must(t, err)
	catalog, err := cluster.Catalog(ctx, config)
	must(t, err)
	config.Wrap(func(inner http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPatch {
				applies.Add(1)
			}
			return inner.RoundTrip(r)
		})
	})
	controllers, err := manager.New(config, manager.Options{
		Metrics: metrics.Options{BindAddress: "0"}, Cache: cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
	})
	must(t, err)
	r := &reconciler{Client: controllers.GetClient(), server: managedfields.Server{Catalog: catalog}}
	must(t, builder.ControllerManagedBy(controllers).For(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Complete(
		reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			defer reconciles.Add(1)
			return r.Reconcile(ctx, request)
		})))
	go func() { _ = controllers.Start(ctx) }()

	for i := range objects {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("web-", i), Namespace: namespace}
		parent, child := &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"image": "web:1"}}, &appsv1.Deployment{ObjectMeta: meta}
		await := func(holds func() bool) {
			must(t, wait.PollUntilContextTimeout(ctx, time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }))
		}
		awaitImage := func(image string) {
			await(func() bool {
				return user.Get(ctx, client.ObjectKeyFromObject(child), child) == nil && child.Spec.Template.Spec.Containers[0].Image == image
			})
		}
		must(t, user.Create(ctx, parent))
		awaitImage("web:1")
		for number := range statusUpdates {
			seen := reconciles.Load()
			must(t, user.Status().Patch(ctx, child, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"replicas":%d}}`, number+1))))
			await(func() bool { return reconciles.Load() > seen })
		}
		parent.Data["image"] = "web:2"
		must(t, user.Update(ctx, parent))
		awaitImage("web:2")
		child.Spec.Template.Spec.Containers[0].Image = "by-hand"
		must(t, user.Update(ctx, child))
		awaitImage("web:2")
	}
	t.Logf("%d reconciles sent %d applies", reconciles.Load(), applies.Load())
	// Three are needed for each object. A cache that is behind may cause a few more.
	if reconciles.Load() < objects*statusUpdates || applies.Load() > 4*objects {
		t.Error("too few requests were saved")
	}
}
