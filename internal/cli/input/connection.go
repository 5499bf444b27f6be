package input

import (
	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/internal/cli/input/query"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Connection is the cluster of a command. Nothing is read or sent before Open.
type Connection struct {
	Env
	Config cluster.Config

	// Client and Discovery are set by Open.
	Client    *cluster.Client
	Discovery cluster.Discovery
}

// Open connects and discovers the resources, unless that has been done.
func (c *Connection) Open() error {
	if c.Client != nil {
		return nil
	}
	client, err := cluster.New(c.Config)
	if err != nil {
		return err
	}
	if c.Discovery, err = client.Discover(); err != nil {
		return err
	}
	c.Client = client
	return nil
}

// Resources returns the cluster's resources, and reports each failing group
// that could shorten what the terms select.
func (c *Connection) Resources(terms string) (selector.Catalog, error) {
	if err := c.Open(); err != nil {
		return nil, err
	}
	for _, failed := range c.Discovery.Failed {
		if query.MayInclude(c.Discovery.Catalog, terms, failed.GroupVersion.Group) {
			c.Incomplete(failed)
		}
	}
	return c.Discovery.Catalog, nil
}

// Flags returns the flags that reach the same cluster, for a suggested command.
func (c *Connection) Flags() (flags []string) {
	if c.Config.Kubeconfig != "" {
		flags = append(flags, "--kubeconfig", c.Config.Kubeconfig)
	}
	if c.Config.Context != "" {
		flags = append(flags, "--context", c.Config.Context)
	}
	return flags
}
