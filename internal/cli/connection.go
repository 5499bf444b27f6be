package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cluster"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/query"
	"github.com/fieldmerge/fieldmerge/selector"
)

// connection is the cluster of a command. Nothing is read or sent before open.
type connection struct {
	app    *app
	config cluster.Config

	client    *cluster.Client
	discovery cluster.Discovery
}

// addConnection adds kubectl's flags for reaching a cluster.
func (a *app) addConnection(cmd *cobra.Command) *connection {
	c := &connection{app: a}
	flags := cmd.Flags()
	flags.StringVar(&c.config.Kubeconfig, "kubeconfig", "", "the kubeconfig `file` to use")
	flags.StringVar(&c.config.Context, "context", "", "the `name` of the kubeconfig context to use")
	flags.Var((*timeoutFlag)(&c.config.Timeout), "request-timeout", "give up on a request to the cluster after this long, such as 30s")
	must(cmd.RegisterFlagCompletionFunc("context", cobra.NoFileCompletions))
	must(cmd.RegisterFlagCompletionFunc("request-timeout", cobra.NoFileCompletions))
	return c
}

// open connects and discovers the resources, unless that has been done.
func (c *connection) open(ctx context.Context) error {
	if c.client != nil {
		return nil
	}
	client, err := cluster.New(c.config)
	if err != nil {
		return err
	}
	if c.discovery, err = client.Discover(ctx); err != nil {
		return err
	}
	c.client = client
	return nil
}

// catalogFor returns the cluster's resources, and reports each failing group
// that could shorten what the terms select.
func (c *connection) catalogFor(ctx context.Context, terms string) (selector.Catalog, error) {
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	for _, failed := range c.discovery.Failed {
		if query.MayInclude(c.discovery.Catalog, terms, failed.GroupVersion.Group) {
			c.app.incomplete(failed)
		}
	}
	return c.discovery.Catalog, nil
}

// arguments returns the words by which a suggested command finds an object
// again, in its file or in the cluster.
func (c *connection) arguments(object *manifest.Object) []string {
	id := object.ID()
	name := strings.ToLower(id.Kind)
	if id.Group != "" {
		name += "." + id.Group
	}
	words := []string{name + "/" + id.Name}
	if id.Namespace != "" {
		words = append(words, "-n", id.Namespace)
	}
	switch file := object.File(); file {
	case "":
		return append(words, c.flagsAgain()...)
	case "stdin":
		return append(words, "-f", "-")
	default:
		return append(words, "-f", file)
	}
}

// flagsAgain returns the flags that reach the same cluster, for a suggested command.
func (c *connection) flagsAgain() []string {
	var words []string
	if c.config.Kubeconfig != "" {
		words = append(words, "--kubeconfig", c.config.Kubeconfig)
	}
	if c.config.Context != "" {
		words = append(words, "--context", c.config.Context)
	}
	return words
}

// incomplete warns that err leaves a gap in the answer, and makes the exit code 2.
func (a *app) incomplete(err error) {
	a.warnf("the answer is incomplete: %v", err)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.failed = true
}

func (a *app) hasFailed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failed
}

// timeoutFlag takes a duration or, as kubectl does, a bare number of seconds.
type timeoutFlag time.Duration

func (t *timeoutFlag) Type() string { return "duration" }

func (t *timeoutFlag) String() string {
	if *t == 0 {
		return "0"
	}
	return time.Duration(*t).String()
}

func (t *timeoutFlag) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return errors.New("want a duration such as 30s or 2m")
	}
	*t = timeoutFlag(duration)
	return nil
}
