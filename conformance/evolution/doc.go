// Package evolution shows on a real API server what each kind of schema change
// does to ownership, and that fieldmerge evolve foretells and repairs it.
package evolution
