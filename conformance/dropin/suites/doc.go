// Package suites runs Kubernetes' own tests, unchanged, on the drop-in.
//
//	go test ./dropin/suites                     the quick suites
//	go test ./dropin/suites -all -timeout 60m   every suite, on the reference too
package suites
