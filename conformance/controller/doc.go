// Package controller has tests and benchmarks of the library inside a controller.
package controller
