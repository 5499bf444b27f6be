// Package selector says which Kubernetes resources and which objects are
// meant, in the same way for a cluster and for a dump of it.
//
// A [Resource] is one type of object at one served version, such as apps/v1
// deployments. A [Catalog] lists them; it comes from a cluster's discovery or
// from [Offline]. [Catalog.Select] picks resources, and [Objects] picks among
// their objects.
//
// # Terms
//
// A term names resources, in any letter case:
//
//	NAME[.VERSION][.GROUP]
//	GROUP
//
// NAME is a category, a plural, a singular, a kind, a short name, or * for
// every resource, tried in that order. A name that several groups share means
// the first of them in the catalog, as it does to kubectl. The start of a group
// is enough after a NAME, and the core group is called "core". A GROUP alone is
// short for *.GROUP.
//
// # The version rule
//
// One rule holds for every kind of term. Each resource comes once, at the most
// preferred version that serves it, which need not be the preferred version of
// its group. A named version selects that one. [Resources.AllVersions] selects
// every served one. A [Resources.Predicate] replaces the rule.
//
// # Scope
//
// The namespaces of an [ObjectSpec] never change what its other parts mean:
// selecting across all namespaces gives the union of selecting in each.
// [Objects.Requests] carries that over to lists and watches.
package selector
