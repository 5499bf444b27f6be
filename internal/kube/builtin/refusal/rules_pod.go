package refusal

import "github.com/fieldmerge/fieldmerge/internal/kube/object"

var podRules = map[string]func(*checker){
	core + "PodSpec": func(c *checker) {
		c.require("containers")
		c.unique("containers initContainers", "name")
		c.unique("volumes", "name")
		c.unique("resourceClaims", "name")
		c.unique("schedulingGates", "name")
		c.unique("topologySpreadConstraints", "topologyKey", "whenUnsatisfiable")
		c.requireWhen("dnsPolicy", "None", "dnsConfig.nameservers")
	},
	core + "Container": func(c *checker) {
		c.require("name", "image")
		c.unique("ports", "name")
		c.unique("volumeMounts", "mountPath")
	},
	core + "ContainerPort": requires("containerPort"),
	core + "VolumeMount": func(c *checker) {
		c.require("name", "mountPath")
		c.atMostOne("subPath", "subPathExpr")
	},

	core + "EnvVar": func(c *checker) {
		c.require("name")
		c.atMostOne("value", "valueFrom")
	},
	core + "EnvVarSource":          func(c *checker) { c.exactlyOne(c.othersThan()...) },
	core + "EnvFromSource":         func(c *checker) { c.exactlyOne(c.othersThan("prefix")...) },
	core + "ConfigMapEnvSource":    requires("name"),
	core + "SecretEnvSource":       requires("name"),
	core + "ConfigMapKeySelector":  requires("name", "key"),
	core + "SecretKeySelector":     requires("name", "key"),
	core + "ObjectFieldSelector":   requires("fieldPath"),
	core + "ResourceFieldSelector": requires("resource"),

	core + "Probe":            func(c *checker) { c.exactlyOne("exec", "httpGet", "tcpSocket", "grpc") },
	core + "LifecycleHandler": func(c *checker) { c.exactlyOne(c.othersThan()...) },
	core + "ExecAction":       requires("command"),
	core + "HTTPGetAction":    requires("port"),
	core + "HTTPHeader":       requires("name"),
	core + "TCPSocketAction":  requires("port"),
	core + "GRPCAction":       requires("port"),

	core + "SeccompProfile":  checkProfile,
	core + "AppArmorProfile": checkProfile,
	core + "Sysctl":          requires("name"),
	core + "HostAlias":       requires("ip"),
	core + "PodOS":           requires("name"),
	core + "PodResourceClaim": func(c *checker) {
		c.require("name")
		c.exactlyOne("resourceClaimName", "resourceClaimTemplateName")
	},
	core + "PodDNSConfigOption": requires("name"),
	core + "PodReadinessGate":   requires("conditionType"),
	core + "PodSchedulingGate":  requires("name"),

	core + "Toleration": func(c *checker) {
		c.forbidIf(c.get("operator") == "Exists", "value", "operator")
		c.onlyWhen("tolerationSeconds", "effect", "NoExecute")
		if c.get("operator") != "Exists" {
			c.require("key")
		}
	},
	core + "TopologySpreadConstraint": func(c *checker) {
		c.require("maxSkew", "topologyKey", "whenUnsatisfiable")
		c.forbidIf(!c.has("labelSelector"), "matchLabelKeys", "labelSelector")
	},
	core + "PodAffinityTerm": func(c *checker) {
		c.require("topologyKey")
		c.forbidIf(!c.has("labelSelector"), "matchLabelKeys", "labelSelector")
		c.forbidIf(!c.has("labelSelector"), "mismatchLabelKeys", "labelSelector")
	},
	core + "WeightedPodAffinityTerm": requires("weight"),
	core + "PreferredSchedulingTerm": requires("weight"),
	core + "NodeSelector":            requires("nodeSelectorTerms"),
	core + "NodeSelectorRequirement": checkRequirement,
}

func checkProfile(c *checker) {
	c.require("type")
	c.requireWhen("type", "Localhost", "localhostProfile")
	c.onlyWhen("localhostProfile", "type", "Localhost")
}

// checkRequirement takes one expression of a selector.
func checkRequirement(c *checker) {
	c.require("key", "operator")
	c.requireWhen("operator", "In", "values")
	c.requireWhen("operator", "NotIn", "values")
	c.forbidIf(object.Contains([]any{"Exists", "DoesNotExist"}, c.get("operator")), "values", "operator")
}
