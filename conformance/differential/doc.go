// Package differential holds the engine to the reference's answers.
//
// Package probe calls each operation and reports the results as plain data;
// package reference is the same code, and the scenario engine, compiled against
// the reference. The tests give both the same seeded random input.
//
// They run against v6. Command onv7 runs them against v7, with the engine in
// that dialect and the build tag v7 set.
//
// These flags of go test change what runs:
//
//	-seed N    the first seed; a failure names its own
//	-scale N   N times as many cases of each operation
//	-steps N   the number of steps in random histories
//	-update    write package reference and the record of the API, api.txt, again
package differential
