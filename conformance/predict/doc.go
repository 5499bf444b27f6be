// Package predict holds the tests that compare managedfields and openapi with a
// real kube-apiserver.
package predict
