package input

import (
	"context"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/selector"
)

func isAutoscaler(group, kind string) bool {
	return group == "autoscaling" && kind == "HorizontalPodAutoscaler"
}

// IsAutoscaled reports whether a HorizontalPodAutoscaler among the live objects, or in the
// cluster, names an object as its target.
func (l *Live) IsAutoscaled(ctx context.Context, obj *manifest.Object) bool {
	id := obj.ID()
	scales := func(autoscaler map[string]any) bool {
		target := object.Map(autoscaler, "spec", "scaleTargetRef")
		return object.String(autoscaler, "metadata", "namespace") == id.Namespace && object.Kind(target) == id.Kind && object.String(target, "name") == id.Name
	}
	if !l.InCluster {
		return slices.ContainsFunc(l.autoscalers, scales)
	}
	at := slices.IndexFunc(l.Discovery.Catalog, func(r selector.Resource) bool { return isAutoscaler(r.Group, r.Kind) })
	inNamespace, err := selector.NewObjects(selector.ObjectSpec{Namespaces: []string{id.Namespace}})
	if at < 0 || err != nil {
		return false
	}
	for autoscaler, err := range l.Client.List(ctx, l.Discovery.Catalog[at], inNamespace) {
		if err != nil {
			l.Warnf("replicas that an autoscaler set may show as drift: %v", err)
			break
		}
		if scales(autoscaler.Object) {
			return true
		}
	}
	return false
}
