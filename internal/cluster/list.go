package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/fieldmerge/fieldmerge/selector"
)

const pageSize = 500

// Get returns one object.
func (c *Client) Get(ctx context.Context, r selector.Resource, namespace, name string) (*unstructured.Unstructured, error) {
	if err := checkAddress(r, namespace, name); err != nil {
		return nil, err
	}
	body, err := c.send(ctx, at(c.rest.Get(), r, namespace).Name(name))
	if err != nil {
		return nil, err
	}
	return decodeObject(r, body)
}

func checkAddress(r selector.Resource, namespace, name string) error {
	spec := selector.ObjectSpec{Names: []string{name}}
	if r.Namespaced {
		spec.Namespaces = []string{namespace}
	}
	_, err := selector.NewObjects(spec)
	return err
}

// List yields the selected objects of r, holding one page at a time. An error
// is the last thing that it yields.
func (c *Client) List(ctx context.Context, r selector.Resource, objects *selector.Objects) iter.Seq2[*unstructured.Unstructured, error] {
	return func(yield func(*unstructured.Unstructured, error) bool) {
		visit := func(object *unstructured.Unstructured) error {
			if !yield(object, nil) {
				return errStopped
			}
			return nil
		}
		for _, request := range objects.Requests(r) {
			var err error
			if request.Name != "" && (request.Namespace != "" || !r.Namespaced) {
				err = c.visitNamed(ctx, r, objects, request, visit)
			} else {
				_, err = c.visitPages(ctx, r, request, visit)
			}
			if err != nil {
				if !errors.Is(err, errStopped) {
					yield(nil, err)
				}
				return
			}
		}
	}
}

var errStopped = errors.New("the caller wants no more objects")

// visitNamed gets an object, since a user who may do that need not be allowed
// to list it.
func (c *Client) visitNamed(ctx context.Context, r selector.Resource, objects *selector.Objects, request selector.Request, visit func(*unstructured.Unstructured) error) error {
	if strings.Contains(request.Options.FieldSelector, ",") {
		// Only the server knows which further fields it accepts.
		_, err := c.visitPages(ctx, r, request, visit)
		return err
	}
	object, err := c.Get(ctx, r, request.Namespace, request.Name)
	if apierrors.IsNotFound(err) || err == nil && !objects.Matches(object.Object) {
		return nil
	}
	if err != nil {
		return err
	}
	return visit(object)
}

// visitPages returns the resourceVersion from which a watch misses nothing.
func (c *Client) visitPages(ctx context.Context, r selector.Resource, request selector.Request, visit func(*unstructured.Unstructured) error) (string, error) {
	var next, resourceVersion string
	for {
		get := c.collection(r, request).Param("limit", strconv.Itoa(pageSize))
		if next != "" {
			get = get.Param("continue", next)
		}
		body, err := c.send(ctx, get)
		if renewed := renewedToken(err); renewed != "" && renewed != next {
			next = renewed
			continue
		}
		if err != nil {
			return "", err
		}
		var page struct {
			Metadata *metav1.ListMeta
			Items    []json.RawMessage
		}
		if json.Unmarshal(body, &page) != nil || page.Metadata == nil {
			return "", errors.New("the server's answer is not a list")
		}
		for _, item := range page.Items {
			object, err := decodeObject(r, item)
			if err != nil {
				return "", err
			}
			if err := visit(object); err != nil {
				return "", err
			}
		}
		resourceVersion = cmp.Or(resourceVersion, page.Metadata.ResourceVersion)
		if next = page.Metadata.Continue; next == "" {
			return resourceVersion, nil
		}
	}
}

// renewedToken returns the token that a server offers when the snapshot behind
// a slow list has expired. It goes on after the same object, in the present.
func renewedToken(err error) string {
	var status apierrors.APIStatus
	if apierrors.IsResourceExpired(err) && errors.As(err, &status) {
		return status.Status().Continue
	}
	return ""
}

// collection starts every list and every watch, so that none lacks a selector.
func (c *Client) collection(r selector.Resource, request selector.Request) *rest.Request {
	get := at(c.rest.Get(), r, request.Namespace)
	if labels := request.Options.LabelSelector; labels != "" {
		get = get.Param("labelSelector", labels)
	}
	if fields := request.Options.FieldSelector; fields != "" {
		get = get.Param("fieldSelector", fields)
	}
	return get
}

func decodeObject(r selector.Resource, data []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(data, &object.Object); err != nil {
		return nil, fmt.Errorf("the server's answer is not an object: %w", err)
	}
	// The items of a built-in list come without these.
	object.SetAPIVersion(r.GroupVersion().String())
	object.SetKind(r.Kind)
	return object, nil
}
