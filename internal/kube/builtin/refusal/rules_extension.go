package refusal

import (
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

var extensionRules = map[string]func(*checker){
	admission + "MutatingWebhookConfiguration":   func(c *checker) { c.unique("webhooks", "name") },
	admission + "ValidatingWebhookConfiguration": func(c *checker) { c.unique("webhooks", "name") },
	admission + "MutatingWebhook":                requires("name", "sideEffects", "admissionReviewVersions"),
	admission + "ValidatingWebhook":              requires("name", "sideEffects", "admissionReviewVersions"),
	admission + "WebhookClientConfig":            func(c *checker) { c.exactlyOne("url", "service") },
	admission + "ServiceReference":               requires("namespace", "name"),
	admission + "RuleWithOperations":             requires("operations", "apiGroups", "apiVersions", "resources"),
	admission + "NamedRuleWithOperations":        requires("operations", "apiGroups", "apiVersions", "resources"),
	admission + "MatchCondition":                 requires("name", "expression"),
	admission + "Validation":                     requires("expression"),
	admission + "ValidatingAdmissionPolicySpec": func(c *checker) {
		c.require("matchConstraints.resourceRules")
		c.requireAny("validations", "auditAnnotations")
	},
	admission + "ValidatingAdmissionPolicyBindingSpec": requires("policyName", "validationActions"),
	admission + "ParamRef": func(c *checker) {
		c.require("parameterNotFoundAction")
		c.exactlyOne("name", "selector")
	},

	builtin.Aggregator + "APIServiceSpec": func(c *checker) {
		c.require("version", "groupPriorityMinimum", "versionPriority")
		if c.Parent.Field("metadata").Field("name").Value != "v1." { // the core group
			c.require("group")
		}
	},

	extensions + "CustomResourceDefinition":     checkStoredVersions,
	extensions + "CustomResourceDefinitionSpec": checkDefinition,
	extensions + "CustomResourceDefinitionVersion": func(c *checker) {
		c.require("name")
		if c.Parent.Parent.Field("preserveUnknownFields").Value != true {
			c.require("schema.openAPIV3Schema")
		}
	},
	extensions + "CustomResourceColumnDefinition": requires("name", "type", "jsonPath"),
	extensions + "CustomResourceSubresourceScale": requires("specReplicasPath", "statusReplicasPath"),
	extensions + "CustomResourceConversion": func(c *checker) {
		c.require("strategy")
		c.requireWhen("strategy", "Webhook", "webhook.clientConfig")
		c.requireWhen("strategy", "Webhook", "webhook.conversionReviewVersions")
		c.onlyWhen("webhook.clientConfig", "strategy", "Webhook")
		c.onlyWhen("webhook.conversionReviewVersions", "strategy", "Webhook")
	},
	extensions + "WebhookClientConfig": func(c *checker) { c.exactlyOne("url", "service") },
}

func checkDefinition(c *checker) {
	c.require("group", "scope", "names.plural", "names.kind")
	c.unique("versions", "name")
	c.unique("versions", "storage")
	if builtin.StorageVersion(fields{"spec": c.fields}) == nil {
		c.report(cursor.Required, c.at("versions"), "it needs a storage version", c.Place)
	}
}

func checkStoredVersions(c *checker) {
	var names []any
	for _, version := range object.Maps(c.fields, "spec", "versions") {
		names = append(names, version["name"])
	}
	for stored := range c.at("status.storedVersions").Children() {
		if !object.Contains(names, stored.Value) {
			c.report(cursor.Immutable, stored, "objects may still be stored at this version, so it must stay in spec.versions")
		}
	}
}
