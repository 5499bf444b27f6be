package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/render"
	"github.com/fieldmerge/fieldmerge/selector"
)

func init() { register(newResourcesCommand) }

type resourcesCommand struct {
	app         *app
	connection  *connection
	output      *outputFlag
	files       []string
	offline     bool
	allVersions bool
}

func newResourcesCommand(a *app) *cobra.Command {
	c := &resourcesCommand{app: a}
	cmd := &cobra.Command{
		Use:   "resources [SELECTOR]",
		Short: "List the resources that a selector means",
		Long: `List the resources that a selector means, in the cluster or offline.

A selector is a comma-separated list of NAME[.VERSION][.GROUP] or GROUP, in any
letter case. NAME is a category, plural, singular, kind, short name or *.
Each resource comes once, at the most preferred version that serves it.`,
		Example: `  # What does "all" mean in this cluster?
  fieldmerge resources all

  # Every served version of a group
  fieldmerge resources autoscaling --all-versions

  # Without a cluster: the built-in resources and those of some CRDs
  fieldmerge resources -f crds.yaml`,
		ValidArgsFunction: completeTypes,
		RunE:              func(cmd *cobra.Command, args []string) error { return c.run(cmd.Context(), strings.Join(args, ",")) },
	}
	c.connection, c.output = a.addConnection(cmd), addOutputFlag(cmd)
	a.addFilenameFlags(cmd, &c.files, "CRDs to use in place of a cluster")
	cmd.Flags().BoolVar(&c.offline, "offline", false, "use the built-in resources in place of a cluster")
	cmd.Flags().BoolVar(&c.allVersions, "all-versions", false, "list every served version")
	return cmd
}

func (c *resourcesCommand) run(ctx context.Context, terms string) error {
	if strings.Contains(terms, "/") {
		return errors.New("name types, not objects; a version goes after a dot, as in deployments.v1.apps or '*.v1.apps'")
	}
	catalog, err := c.catalog(ctx, terms)
	if err != nil {
		return err
	}
	resources, err := catalog.Select(selector.Resources{Terms: terms, AllVersions: c.allVersions})
	if err != nil {
		return err
	}
	if c.output.forPeople() {
		c.print(resources)
		return nil
	}
	items := c.output.format().Items(c.app.out)
	for _, r := range resources {
		if err := items.Add(newResourceItem(r)); err != nil {
			return err
		}
	}
	return items.Close()
}

func (c *resourcesCommand) catalog(ctx context.Context, terms string) (selector.Catalog, error) {
	if !c.offline && len(c.files) == 0 {
		return c.connection.catalogFor(ctx, terms)
	}
	var crds []map[string]any
	for object, err := range c.app.reader.Objects(c.files...) {
		if err != nil {
			return nil, err
		}
		if isCRD(object) {
			crds = append(crds, object.Content)
		}
	}
	return selector.Offline(crds...)
}

func (c *resourcesCommand) print(resources []selector.Resource) {
	var table render.Table
	table.Row("NAME", "SHORTNAMES", "APIVERSION", "PREFERRED", "NAMESPACED", "KIND", "CATEGORIES")
	for _, r := range resources {
		cells := []string{
			r.Plural, strings.Join(r.ShortNames, ","), r.GroupVersion().String(),
			strconv.FormatBool(r.Preferred), strconv.FormatBool(r.Namespaced), r.Kind, strings.Join(r.Categories, ","),
		}
		for i, cell := range cells {
			cells[i] = render.Escape(cell)
		}
		table.Row(cells...)
	}
	c.app.printf("%s", table.String())
}

type resourceItem struct {
	Name       string   `json:"name"`
	Singular   string   `json:"singular"`
	Kind       string   `json:"kind"`
	APIVersion string   `json:"apiVersion"`
	Preferred  bool     `json:"preferred"`
	Namespaced bool     `json:"namespaced"`
	ShortNames []string `json:"shortNames"`
	Categories []string `json:"categories"`
	Verbs      []string `json:"verbs"`
}

func newResourceItem(r selector.Resource) resourceItem {
	orEmpty := func(texts []string) []string { return append([]string{}, texts...) }
	return resourceItem{
		Name: r.Plural, Singular: r.Singular, Kind: r.Kind, APIVersion: r.GroupVersion().String(),
		Preferred: r.Preferred, Namespaced: r.Namespaced,
		ShortNames: orEmpty(r.ShortNames), Categories: orEmpty(r.Categories), Verbs: orEmpty(r.Verbs),
	}
}
