package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

func init() { register(newDiffCommand) }

type diffCommand struct {
	app     *app
	schemas *schemaFlags
	output  *outputFlag
	options managedfields.DiffOptions
}

func newDiffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare files or folders of objects by their schemas",
		Long: `Compare two files or folders of objects. List items are matched by their keys, a
new order is shown as such, equal quantities are equal, and the metadata that the
server sets is left out. Owners stand beside the changes. The exit code is 1 if
there is a difference.

It works as KUBECTL_EXTERNAL_DIFF. kubectl drops arguments that hold a path or a
dot, so there the schemas of custom resources come from $` + schemaVariable + `.`,
		Example: `  fieldmerge diff yesterday.yaml today.yaml --ignore-manager kube-controller-manager

  export KUBECTL_EXTERNAL_DIFF='fieldmerge diff' ` + schemaVariable + `=crds/
  kubectl diff --server-side --show-managed-fields -f web.yaml`,
		Args: cobra.ExactArgs(2),
	}
	c := &diffCommand{app: a, schemas: a.addSchemaFlags(cmd), output: addOutputFlag(cmd)}
	cmd.Flags().StringArrayVar(&c.options.IgnoreManagers, "ignore-manager", nil, "hide changes to the fields that only the manager with this `name` owns (repeats)")
	cmd.Flags().BoolVarP(&a.reader.Recursive, "recursive", "R", false, "read the folders in a folder too")
	must(cmd.RegisterFlagCompletionFunc("ignore-manager", cobra.NoFileCompletions))
	cmd.RunE = func(_ *cobra.Command, args []string) error { return c.run(args[0], args[1]) }
	return cmd
}

// kubectlFolder matches the names of the folders that kubectl diff fills.
var kubectlFolder = regexp.MustCompile(`^(LIVE|MERGED)-\d+$`)

// commandFirst mends the command line that kubectl diff makes, in which its two
// folders come before the words of KUBECTL_EXTERNAL_DIFF, if there are any.
func commandFirst(root *cobra.Command, args []string) []string {
	if len(args) < 2 || strings.HasPrefix(args[0], "-") || !manifest.IsFolder(args[0]) || !manifest.IsFolder(args[1]) {
		return args
	}
	if _, _, err := root.Find(args[:1]); err == nil {
		return args
	}
	if at := slices.Index(args[2:], "diff"); at >= 0 {
		return slices.Concat([]string{"diff"}, args[:2+at], args[3+at:])
	}
	if kubectlFolder.MatchString(filepath.Base(args[0])) {
		return slices.Concat([]string{"diff"}, args)
	}
	return args
}

func (c *diffCommand) run(oldPath, newPath string) error {
	before, err := c.read(oldPath)
	if err != nil {
		return err
	}
	after, err := c.read(newPath)
	if err != nil {
		return err
	}
	if c.options.Catalog, err = c.schemas.load(before, after); err != nil {
		return err
	}
	pairs, err := pairObjects(before, after)
	if err != nil {
		return err
	}
	records, differing := c.output.format().Items(c.app.out), 0
	for pair, err := range parallel.Map(parallel.Values(pairs), c.compare) {
		if err != nil {
			c.app.fail(schemaHint(err))
		}
		if len(pair.differences) == 0 {
			continue
		}
		if differing++; c.output.forPeople() {
			c.app.printf("%s\n", c.text(pair))
		} else if err := records.Add(c.record(pair)); err != nil {
			return err
		}
	}
	if !c.output.forPeople() {
		err = records.Close()
	} else if differing > 0 {
		c.app.printf("%s compared, %d changed.\n", render.Count(len(pairs), "object"), differing)
	}
	if err == nil && differing > 0 {
		return errFinding
	}
	return err
}

// read takes an empty side for one without objects, as kubectl diff means it.
func (c *diffCommand) read(path string) ([]*manifest.Object, error) {
	c.app.reader.AllowEmpty, c.app.reader.AllFiles = true, hasKubectlFiles(path)
	defer func() { c.app.reader.AllowEmpty, c.app.reader.AllFiles = false, false }()
	return parallel.Collect(c.app.reader.Objects(path))
}

// objectPair is one object before and after. A side on which it is absent is nil.
type objectPair struct {
	before, after *manifest.Object
	differences   []managedfields.Difference
}

func (p objectPair) object() *manifest.Object { return cmp.Or(p.after, p.before) }

// pairObjects keeps the order of the new objects, and puts the removed ones last.
func pairObjects(before, after []*manifest.Object) ([]objectPair, error) {
	var olds, news manifest.Index
	for _, object := range before {
		olds.Add(object)
	}
	for _, object := range after {
		news.Add(object)
	}
	partner, paired := map[*manifest.Object]*manifest.Object{}, map[*manifest.Object]bool{}
	for _, object := range after {
		old, err := olds.Find(object.ID())
		if err != nil {
			return nil, object.Errorf(nil, "%w", err)
		}
		if old != nil && !paired[old] {
			partner[object], paired[old] = old, true
		}
	}
	var removed []objectPair
	for _, old := range before {
		if paired[old] {
			continue
		}
		// It may be the old side that is a manifest without a namespace.
		object, err := news.Find(old.ID())
		if err != nil {
			return nil, old.Errorf(nil, "%w", err)
		}
		if object != nil && partner[object] == nil {
			partner[object] = old
		} else {
			removed = append(removed, objectPair{before: old})
		}
	}
	var pairs []objectPair
	for _, object := range after {
		pairs = append(pairs, objectPair{before: partner[object], after: object})
	}
	return append(pairs, removed...), nil
}

func (c *diffCommand) compare(pair objectPair) (objectPair, error) {
	var before, after map[string]any
	if pair.before != nil {
		before = pair.before.Content
	}
	if pair.after != nil {
		after = pair.after.Content
	}
	if before != nil && after != nil {
		if _, err := c.options.Catalog.Lookup(pair.after.APIVersion(), pair.after.ID().Kind); err != nil {
			return pair, c.app.objectError(pair.after, err)
		}
	}
	pair.differences = managedfields.Diff(before, after, c.options)
	return pair, nil
}

// kubectlFile matches such names as apps.v1.Deployment.ns.web and v1.Namespace..shop.
var kubectlFile = regexp.MustCompile(`^([a-z0-9.-]+\.)?v\d+[a-z0-9]*\.[A-Z]\w*\.[a-z0-9-]*\.`)

// hasKubectlFiles reports whether path is a folder that kubectl diff has filled.
func hasKubectlFiles(path string) bool {
	files, err := os.ReadDir(path)
	return err == nil && (kubectlFolder.MatchString(filepath.Base(path)) ||
		!slices.ContainsFunc(files, func(file os.DirEntry) bool { return !kubectlFile.MatchString(file.Name()) }))
}
