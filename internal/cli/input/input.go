// Package input gets the commands their objects and schemas, from files or from
// a cluster. The exported fields of its types are what the flags say.
package input

import (
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// Env is what all the inputs of one run share.
type Env struct {
	*term.Console
	// Reader reads every file, so that all have the same limits.
	Reader *manifest.Reader
}

// ReadAll returns the objects in some files or folders.
func (e Env) ReadAll(paths ...string) ([]*manifest.Object, error) {
	return e.Reader.AllObjects(paths...)
}

// ReadOrNone is ReadAll for paths that may hold nothing, and says which do.
// With allFiles it reads a folder's files whatever their extensions.
func (e Env) ReadOrNone(allFiles bool, paths ...string) (objects []*manifest.Object, empty []error, err error) {
	e.Reader.AllFiles, e.Reader.OnEmpty = allFiles, func(why error) { empty = append(empty, why) }
	defer func() { e.Reader.AllFiles, e.Reader.OnEmpty = false, nil }()
	objects, err = e.ReadAll(paths...)
	return objects, empty, err
}
