package gocmd

import "path/filepath"

// Major is a major version of the reference, such as "v6". Each has its own
// drop-in, and a module of ours that requires a Kubernetes that uses it.
type Major string

// The major versions that have a drop-in.
const (
	V6 Major = "v6"
	V7 Major = "v7"
)

// Majors lists them, oldest first.
var Majors = []Major{V6, V7}

// homes has the folder of each one's module, from the root of the repository.
var homes = map[Major]string{V6: "conformance", V7: filepath.Join("conformance", "newest")}

// Module returns the reference's module path, which is the drop-in's too.
func (m Major) Module() string { return referencePath + "/" + string(m) }

// DropInDir returns the drop-in's folder in the repository at root.
func (m Major) DropInDir(root string) string { return filepath.Join(root, "dropin", string(m)) }
