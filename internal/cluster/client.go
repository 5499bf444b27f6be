// Package cluster talks to a Kubernetes API server: discovery, lists, watches,
// OpenAPI documents, and guarded patches of managedFields.
//
// It uses client-go's REST layer alone. The typed clients and the discovery
// client would link every built-in Go type in, and slow each start.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubeconfigs that work for kubectl must work here
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/fieldmerge/fieldmerge/selector"
)

// How long a server may stay silent when Config.Timeout is zero. One that has
// answered before gets longer than its own limit of a minute.
const (
	firstAnswerWait = 5 * time.Second
	laterAnswerWait = 90 * time.Second
)

// Config holds kubectl's connection flags.
type Config struct {
	// Kubeconfig is a file; if empty, kubectl's usual places are searched.
	Kubeconfig string
	// Context overrides the file's current context.
	Context string
	// Timeout bounds each request but a watch.
	Timeout time.Duration
}

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	// Server is the cluster's address.
	Server string
	// Namespace is the namespace of the context.
	Namespace string

	rest     *rest.RESTClient
	timeout  time.Duration
	answered atomic.Bool
}

// New reads the kubeconfig. It sends no request.
func New(config Config) (*Client, error) {
	loaded, err := config.load()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	restConfig, err := loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: give --kubeconfig or --context, set KUBECONFIG, or read files with -f")
	}
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	namespace, _, err := loaded.Namespace()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	restConfig = dynamic.ConfigFor(restConfig)
	restConfig.UserAgent = "fieldmerge"
	restConfig.WarningHandler = rest.NoWarnings{}
	restConfig.QPS = -1 // few requests run at once, and the server paces them itself
	client, err := rest.UnversionedRESTClientFor(restConfig)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	return &Client{Server: restConfig.Host, Namespace: namespace, rest: client, timeout: config.Timeout}, nil
}

func (c Config) load() (clientcmd.ClientConfig, error) {
	rules := &clientcmd.ClientConfigLoadingRules{ExplicitPath: c.Kubeconfig}
	overrides := &clientcmd.ConfigOverrides{CurrentContext: c.Context}
	if c.Kubeconfig == "" {
		rules.Precedence = clientcmd.NewDefaultClientConfigLoadingRules().Precedence
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), nil
	}
	// The deferred loader would pass from an empty file to a pod's own cluster.
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, c.Context, overrides, rules), nil
}

// UnreachableError reports a request that the server did not answer.
type UnreachableError struct {
	Server string
	Cause  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot reach the cluster at %s: %v", e.Server, e.Cause)
}

func (e *UnreachableError) Unwrap() error { return e.Cause }

// IsFatal reports whether err leaves no hope for other requests either.
func IsFatal(err error) bool {
	var unreachable *UnreachableError
	return errors.As(err, &unreachable) || apierrors.IsUnauthorized(err) || errors.Is(err, context.Canceled)
}

var errSilence = errors.New("no answer")

// send returns the whole body of the answer, so that a slow consumer never
// holds a request open.
func (c *Client) send(ctx context.Context, request *rest.Request) ([]byte, error) {
	firstWait := cmp.Or(c.timeout, firstAnswerWait)
	if !c.answered.Load() {
		return c.sendWithin(ctx, request.MaxRetries(1), firstWait)
	}
	body, err := c.sendWithin(ctx, request, cmp.Or(c.timeout, laterAnswerWait))
	if silent := (*UnreachableError)(nil); errors.As(err, &silent) && errors.Is(err, errSilence) {
		// One aggregated API can hang while the rest of the server is well.
		if _, err := c.sendWithin(ctx, c.rest.Get().AbsPath("version").MaxRetries(0), firstWait); !IsFatal(err) {
			return nil, silent.Cause
		}
	}
	return body, err
}

func (c *Client) sendWithin(ctx context.Context, request *rest.Request, wait time.Duration) ([]byte, error) {
	bounded, cancel := context.WithCancelCause(quiet(ctx))
	defer cancel(nil)
	// The clock starts with the connection: before it, a credential plugin may
	// be waiting for a person to log in.
	silence := time.AfterFunc(math.MaxInt64, func() { cancel(fmt.Errorf("%w within %v (see --request-timeout)", errSilence, wait)) })
	defer silence.Stop()
	trace := &httptrace.ClientTrace{GetConn: func(string) { silence.Reset(wait) }}

	result := request.Do(httptrace.WithClientTrace(bounded, trace))
	body, err := result.Raw()
	switch {
	case err == nil:
		c.answered.Store(true)
		return body, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case bounded.Err() != nil:
		return nil, &UnreachableError{Server: c.Server, Cause: context.Cause(bounded)}
	}
	return nil, c.explain(result.Error())
}

// explain tells a server's refusal from a failure to get any answer.
func (c *Client) explain(err error) error {
	var status apierrors.APIStatus
	var failed *url.Error
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refused the credentials: %w", c.Server, err)
	case errors.As(err, &status):
		return err
	case errors.As(err, &failed):
		err = failed.Err
	}
	return &UnreachableError{Server: c.Server, Cause: err}
}

// quiet keeps client-go from logging the errors that it also returns.
func quiet(ctx context.Context) context.Context {
	return logr.NewContext(ctx, logr.Discard())
}

// at points a request at the objects of r in a namespace, or in all.
func at(request *rest.Request, r selector.Resource, namespace string) *rest.Request {
	return request.AbsPath(apiPath(r.Group, r.Version)).
		NamespaceIfScoped(namespace, r.Namespaced && namespace != "").
		Resource(r.Plural)
}

func apiPath(group, version string) string {
	if group == "" {
		return "api/" + version
	}
	return "apis/" + group + "/" + version
}
