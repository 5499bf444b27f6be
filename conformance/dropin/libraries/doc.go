// Package libraries builds fieldmerge, and runs the tests of its public
// packages, beside each later release of Kubernetes' libraries that a
// conformance module requires. The root module's own tests cover the oldest.
package libraries
