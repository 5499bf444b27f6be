// Package apiserver compares builds of k8s.io/apiextensions-apiserver on a real
// etcd: for each major version, one on the reference and one on the drop-in.
// They take minutes to compile, so the tests run only on request:
//
//	KUBEBUILDER_ASSETS=... go test ./dropin/apiserver -all -timeout 60m
package apiserver
