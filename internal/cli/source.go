package cli

import (
	"context"
	"errors"
	"iter"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

// source is where a command gets the objects that it examines.
type source struct {
	app       *app
	files     []string
	namespace string
}

// addSource adds the flags that choose objects.
func (a *app) addSource(cmd *cobra.Command) *source {
	s := &source{app: a}
	a.addFilenameFlags(cmd, &s.files, "objects")
	cmd.Flags().StringVarP(&s.namespace, "namespace", "n", "", "only objects in this namespace")
	return s
}

// given reports whether the command line names any objects.
func (s *source) given(args []string) bool { return len(s.files) > 0 || len(args) > 0 }

// objects yields the objects that the flags and the command's arguments choose,
// in order and one at a time. An error ends the sequence.
func (s *source) objects(ctx context.Context, args []string) iter.Seq2[*manifest.Object, error] {
	return func(yield func(*manifest.Object, error) bool) {
		if !s.given(args) || len(args) > 0 {
			yield(nil, errors.New("name the objects with -f FILE"))
			return
		}
		for object, err := range s.app.reader.Objects(s.files...) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if s.selects(object) && !yield(object, nil) {
				return
			}
		}
	}
}

func (s *source) selects(object *manifest.Object) bool {
	namespace := object.ID().Namespace
	return s.namespace == "" || namespace == "" || namespace == s.namespace
}
