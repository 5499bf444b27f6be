// Package dump writes large inputs for tests and benchmarks of the command, and tells how
// much memory the command took.
package dump

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// Write saves a List of numbered copies of the object in the file example. It
// holds one at a time, since a child process starts with its parent's peak memory.
func Write(path, example string, format term.Format, count int) (err error) {
	objects, err := new(manifest.Reader).AllObjects(example)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out := bufio.NewWriter(file)
	list := format.Objects(out)
	for i := range count {
		numbered := object.Clone(objects[0].Content)
		object.Set(numbered, fmt.Sprint(objects[0].ID().Name, "-", i), "metadata", "name")
		if err := list.Add(numbered); err != nil {
			return err
		}
	}
	return errors.Join(list.Close(), out.Flush())
}
