// Package apiserver compares two builds of k8s.io/apiextensions-apiserver on a
// real etcd: one on the reference and one on the drop-in. The two take minutes
// to compile, so the tests run only on request:
//
//	KUBEBUILDER_ASSETS=... go test ./dropin/apiserver -all -timeout 60m
package apiserver
