package builtin

import "github.com/fieldmerge/fieldmerge/internal/kube/object"

// defaultsInAtoms fills in, by type name, common defaults that the server's code
// puts inside atomic values. A merge keeps every other default from the live
// object, but replaces an atomic value whole: without these, an unchanged
// manifest would seem to change the object on every apply.
var defaultsInAtoms = map[string]func(fields map[string]any){
	"io.k8s.api.core.v1.ObjectFieldSelector":                      fieldDefault("apiVersion", "v1"),
	"io.k8s.api.core.v1.EndpointPort":                             fieldDefault("protocol", "TCP"),
	"io.k8s.api.networking.v1.NetworkPolicyPort":                  fieldDefault("protocol", "TCP"),
	"io.k8s.api.admissionregistration.v1.RuleWithOperations":      fieldDefault("scope", "*"),
	"io.k8s.api.admissionregistration.v1.NamedRuleWithOperations": fieldDefault("scope", "*"),
	"io.k8s.api.admissionregistration.v1.MatchResources":          defaultMatchResources,
	"io.k8s.api.rbac.v1.RoleRef":                                  fieldDefault("apiGroup", rbacGroup),
	"io.k8s.api.rbac.v1.Subject":                                  defaultSubject,
	"io.k8s.api.apps.v1.StatefulSetSpec":                          defaultClaimTemplates,
}

const rbacGroup = "rbac.authorization.k8s.io"

func fieldDefault(name, text string) func(map[string]any) {
	return func(fields map[string]any) { setDefault(fields, text, name) }
}

func setDefault(fields map[string]any, text string, names ...string) {
	if v, _ := object.Get(fields, names...); v == nil || v == "" {
		object.Set(fields, text, names...)
	}
}

func defaultMatchResources(match map[string]any) {
	setDefault(match, "Equivalent", "matchPolicy")
	for _, name := range []string{"namespaceSelector", "objectSelector"} {
		if match[name] == nil {
			match[name] = map[string]any{}
		}
	}
}

func defaultSubject(subject map[string]any) {
	if kind := object.String(subject, "kind"); kind == "User" || kind == "Group" {
		setDefault(subject, rbacGroup, "apiGroup")
	}
}

func defaultClaimTemplates(spec map[string]any) {
	for _, item := range object.List(spec, "volumeClaimTemplates") {
		if claim, isMap := item.(map[string]any); isMap && object.Map(claim, "spec") != nil && object.Map(claim, "status") != nil {
			setDefault(claim, "v1", "apiVersion")
			setDefault(claim, "PersistentVolumeClaim", "kind")
			setDefault(claim, "Filesystem", "spec", "volumeMode")
			setDefault(claim, "Pending", "status", "phase")
		}
	}
}
