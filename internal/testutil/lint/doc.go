// Package lint has only tests: the rules of the repository that no compiler holds.
package lint
