// Package probe calls the engine's operations and reports their results as
// plain data. It is compiled against the reference too, so it uses only the API
// that both share.
package probe
