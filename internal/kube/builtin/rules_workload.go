package builtin

import (
	"math"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

func defaultRollingUpdate(strategy fields, maxSurge, maxUnavailable any) {
	if strategy["type"] == "RollingUpdate" {
		object.CopyMissing(strategy, fields{"maxSurge": maxSurge, "maxUnavailable": maxUnavailable}, "rollingUpdate")
	}
}

func defaultDaemonSetStrategy(strategy fields) {
	defaultRollingUpdate(strategy, int64(0), int64(1))
	// Beside another type, what is unset comes back from storage as 0.
	if strategy["rollingUpdate"] != nil {
		object.CopyMissing(strategy, fields{"maxSurge": int64(0), "maxUnavailable": int64(0)}, "rollingUpdate")
	}
}

func defaultStatefulSetStrategy(strategy fields) {
	if strategy["type"] == nil {
		strategy["type"] = "RollingUpdate"
		object.SetDefault(strategy, fields{}, "rollingUpdate")
	}
	if strategy["type"] == "RollingUpdate" && strategy["rollingUpdate"] != nil {
		object.SetDefault(strategy, int64(0), "rollingUpdate", "partition")
	}
}

func nameClaimTemplates(spec fields) {
	for _, claim := range object.Maps(spec, "volumeClaimTemplates") {
		claim["apiVersion"], claim["kind"] = "v1", "PersistentVolumeClaim"
	}
}

// TemplateGeneration is the annotation that counts the changes of a DaemonSet's template.
const TemplateGeneration = "deprecated.daemonset.template.generation"

func defaultTemplateGeneration(set fields) {
	object.SetDefault(set, "0", "metadata", "annotations", TemplateGeneration)
}

func takeTemplateLabels(workload fields, names ...string) {
	if labels := object.Map(workload, "spec", "template", "metadata", "labels"); len(labels) > 0 {
		object.SetDefault(workload, labels, names...)
	}
}

func defaultReplicationController(controller fields) {
	takeTemplateLabels(controller, "metadata", "labels")
	takeTemplateLabels(controller, "spec", "selector")
}

// defaultJob has what a Job gets and a CronJob's template does not.
func defaultJob(job fields) {
	takeTemplateLabels(job, "metadata", "labels")
	spec := object.Map(job, "spec")
	if spec == nil {
		return
	}
	if spec["parallelism"] == nil {
		object.CopyMissing(spec, fields{"parallelism": int64(1), "completions": int64(1)})
	}
	if spec["backoffLimitPerIndex"] != nil {
		object.SetDefault(spec, int64(math.MaxInt32), "backoffLimit")
	}
	if spec["podFailurePolicy"] != nil {
		object.SetDefault(spec, "Failed", "podReplacementPolicy")
	}
	object.CopyMissing(spec, fields{"backoffLimit": int64(6), "podReplacementPolicy": "TerminatingOrFailed"})
}

func defaultBehavior(behavior fields) {
	every15Seconds := func(kind string, value int64) any {
		return fields{"type": kind, "value": value, "periodSeconds": int64(15)}
	}
	up := []any{every15Seconds("Pods", 4), every15Seconds("Percent", 100)}
	object.CopyMissing(behavior, fields{"selectPolicy": "Max", "policies": up, "stabilizationWindowSeconds": int64(0)}, "scaleUp")
	object.CopyMissing(behavior, fields{"selectPolicy": "Max", "policies": up[1:]}, "scaleDown")
}
