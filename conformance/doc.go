// Package conformance is the root of a module that holds only checks: the
// reference (sigs.k8s.io/structured-merge-diff/v6) as oracle and as peer in
// benchmarks, Kubernetes' own test suites, and real API servers.
//
// It is a module of its own so that adopting fieldmerge brings in none of this.
package conformance
