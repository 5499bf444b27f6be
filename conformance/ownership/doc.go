// Package ownership tests the ownership commands against a real API server, the
// real kubectl and client-go's migration from client-side apply.
package ownership
