package controller_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsconfig "k8s.io/client-go/applyconfigurations/apps/v1"
	coreconfig "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fieldmerge/fieldmerge/conformance/internal/testserver"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// BenchmarkSkip compares the ways to handle a Deployment that needs no change. With a fieldRef,
// the server adds a default inside an atomic value, so that the merge alone does not settle it.
func BenchmarkSkip(b *testing.B) {
	clients, err := kubernetes.NewForConfig(testserver.Shared(b).Config)
	must(b, err)
	deployments, options := clients.AppsV1().Deployments("kube-public"), metav1.ApplyOptions{FieldManager: fieldManager, Force: true}
	fieldRef := coreconfig.EnvVar().WithName("NODE").WithValueFrom(coreconfig.EnvVarSource().WithFieldRef(coreconfig.ObjectFieldSelector().WithFieldPath("spec.nodeName")))
	for _, c := range []struct {
		name string
		env  []*coreconfig.EnvVarApplyConfiguration
	}{{"plain", nil}, {"fieldref", []*coreconfig.EnvVarApplyConfiguration{fieldRef}}} {
		parent := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: c.name, Namespace: "kube-public", UID: "1"}, Data: map[string]string{"image": "web:1"}}
		config := deploymentFor(parent, c.env...)
		live, err := deployments.Apply(b.Context(), config, options)
		must(b, err)
		live.Status = appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 2, ReadyReplicas: 2, Conditions: []appsv1.DeploymentCondition{
			{Type: "Available", Status: "True", Reason: "MinimumReplicasAvailable", LastUpdateTime: metav1.Now(), LastTransitionTime: metav1.Now()},
			{Type: "Progressing", Status: "True", Reason: "NewReplicaSetAvailable", LastUpdateTime: metav1.Now(), LastTransitionTime: metav1.Now()},
		}}
		live, err = deployments.UpdateStatus(b.Context(), live, metav1.UpdateOptions{FieldManager: "kube-controller-manager"})
		must(b, err)

		b.Run(c.name+"/NeedsApply", func(b *testing.B) {
			for b.Loop() {
				if needed, err := (managedfields.Server{}).NeedsApply(live, config, fieldManager); needed {
					b.Fatal("it is needed", err)
				}
			}
		})
		b.Run(c.name+"/ExtractDeployment", func(b *testing.B) {
			for b.Loop() {
				extracted, err := appsconfig.ExtractDeployment(live, fieldManager)
				must(b, err)
				equality.Semantic.DeepEqual(extracted, config)
			}
		})
		b.Run(c.name+"/request", func(b *testing.B) {
			for b.Loop() {
				_, err := deployments.Apply(b.Context(), config, options)
				must(b, err)
			}
		})
	}
}
