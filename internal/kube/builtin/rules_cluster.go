package builtin

import (
	"encoding/base64"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

func labelNamespace(namespace fields) {
	if name, _ := object.Get(namespace, "metadata", "name"); name != nil {
		object.Set(namespace, name, "metadata", "labels", "kubernetes.io/metadata.name")
	}
}

// moveStringData puts a Secret's stringData, which is never stored, into data.
func moveStringData(secret fields) {
	for name, v := range object.Map(secret, "stringData") {
		text, isString := v.(string)
		if !isString {
			return // for the schema to refuse
		}
		object.Set(secret, base64.StdEncoding.EncodeToString([]byte(text)), "data", name)
	}
	if object.Map(secret, "stringData") != nil {
		delete(secret, "stringData")
	}
}

func defaultLimits(item fields) {
	if item["type"] == "Container" {
		object.CopyMissing(item, object.Map(item, "max"), "default")
		object.CopyMissing(item, object.Map(item, "default"), "defaultRequest")
		object.CopyMissing(item, object.Map(item, "min"), "defaultRequest")
	}
}

// mirrorPodCIDR lets podCIDR win, since old clients write only that.
func mirrorPodCIDR(spec fields) {
	ranges := object.List(spec, "podCIDRs")
	switch first := spec["podCIDR"]; {
	case first == nil && len(ranges) > 0:
		spec["podCIDR"] = ranges[0]
	case first != nil && (len(ranges) == 0 || !object.Equal(ranges[0], first)):
		spec["podCIDRs"] = []any{first}
	}
}

func defaultAllocatable(status fields) {
	if status["capacity"] != nil {
		object.SetDefault(status, status["capacity"], "allocatable")
	}
}

func defaultSubject(subject fields) {
	if subject["kind"] == "User" || subject["kind"] == "Group" {
		object.SetDefault(subject, "rbac.authorization.k8s.io", "apiGroup")
	}
}

func defaultDeviceCount(request fields) {
	object.SetDefault(request, "ExactCount", "allocationMode")
	if request["allocationMode"] == "ExactCount" {
		object.SetDefault(request, int64(1), "count")
	}
}

// StorageVersion returns the name of a CustomResourceDefinition's storage version, or nil.
func StorageVersion(definition map[string]any) any {
	for _, version := range object.Maps(definition, "spec", "versions") {
		if object.Bool(version, "storage") {
			return version["name"]
		}
	}
	return nil
}

func defaultDefinition(definition fields) {
	if kind := object.String(definition, "spec", "names", "kind"); kind != "" {
		object.CopyMissing(definition, fields{"singular": strings.ToLower(kind), "listKind": kind + "List"}, "spec", "names")
	}
	if version := StorageVersion(definition); version != nil {
		object.SetDefault(definition, []any{version}, "status", "storedVersions")
	}
}
