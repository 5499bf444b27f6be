package builtin

import "github.com/fieldmerge/fieldmerge/internal/kube/object"

func defaultTargetPort(port fields) {
	if object.IsEmpty(port["targetPort"]) {
		port["targetPort"] = port["port"]
	}
}

// IsExternallyAccessible reports whether a Service's spec has an external traffic policy.
func IsExternallyAccessible(spec map[string]any) bool {
	return spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" || spec["type"] == "ClusterIP" && spec["externalIPs"] != nil
}

func defaultService(service fields) {
	spec := object.Map(service, "spec")
	if spec == nil {
		return
	}
	object.CopyMissing(spec, fields{"type": "ClusterIP", "sessionAffinity": "None"})
	switch spec["sessionAffinity"] {
	case "None":
		delete(spec, "sessionAffinityConfig")
	case "ClientIP":
		object.SetDefault(spec, int64(10800), "sessionAffinityConfig", "clientIP", "timeoutSeconds")
	}
	if IsExternallyAccessible(spec) {
		object.SetDefault(spec, "Cluster", "externalTrafficPolicy")
	}
	if spec["type"] != "ExternalName" {
		object.SetDefault(spec, "Cluster", "internalTrafficPolicy")
	}
	if spec["type"] != "LoadBalancer" {
		return
	}
	object.SetDefault(spec, true, "allocateLoadBalancerNodePorts")
	for _, ingress := range object.Maps(service, "status", "loadBalancer", "ingress") {
		if ingress["ip"] != nil {
			object.SetDefault(ingress, "VIP", "ipMode")
		}
	}
}

func defaultPolicyTypes(spec fields) {
	types := []any{"Ingress"}
	if spec["egress"] != nil {
		types = append(types, "Egress")
	}
	object.SetDefault(spec, types, "policyTypes")
}
