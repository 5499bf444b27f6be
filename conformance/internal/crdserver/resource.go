package crdserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// Install replaces the CRD of the same name, if any, and with it its objects.
// It returns once requests are served under the new schema.
func (s *Server) Install(crd map[string]any) error {
	// Nothing in the API says which edition of a CRD the handler has caught up
	// with, but a printer column shows it.
	crd, marker, served := object.Clone(crd), rand.Text(), ""
	for _, item := range object.List(crd, "spec", "versions") {
		version := item.(map[string]any)
		version["additionalPrinterColumns"] = []any{map[string]any{"name": marker, "type": "string", "jsonPath": ".kind"}}
		if version["served"] == true {
			served = object.String(version, "name")
		}
	}
	body, err := json.Marshal(crd)
	if err != nil {
		return err
	}
	name := object.String(crd, "metadata", "name")
	err = poll(func(ctx context.Context) (bool, error) {
		err := s.Client.Post().AbsPath(crds).Body(body).Do(ctx).Error()
		if !apierrors.IsAlreadyExists(err) {
			return true, err
		}
		// If this fails, as it does once the CRD has gone, the next round tells.
		s.Client.Delete().AbsPath(crds, name).Do(ctx)
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("creating %s: %w", name, err)
	}
	err = poll(func(ctx context.Context) (bool, error) {
		table, _ := s.Client.Get().AbsPath("apis", object.String(crd, "spec", "group"), served, plural(crd)).
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").DoRaw(ctx)
		return bytes.Contains(table, []byte(marker)), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to be served: %w", name, err)
	}
	return nil
}

func plural(crd map[string]any) string { return object.String(crd, "spec", "names", "plural") }

// Address says where an object is served.
type Address struct{ APIVersion, Namespace, Plural, Name string }

// AddressOf returns the address of an object of a CRD.
func AddressOf(crd, obj map[string]any) Address {
	return Address{
		APIVersion: object.String(obj, "apiVersion"),
		Namespace:  object.String(obj, "metadata", "namespace"),
		Plural:     plural(crd),
		Name:       object.String(obj, "metadata", "name"),
	}
}

// Collection aims a request at the object's resource.
func (a Address) Collection(request *rest.Request) *rest.Request {
	return request.AbsPath("apis", a.APIVersion).NamespaceIfScoped(a.Namespace, a.Namespace != "").Resource(a.Plural)
}

// Object aims a request at the object.
func (a Address) Object(request *rest.Request) *rest.Request {
	return a.Collection(request).Name(a.Name)
}

// Apply returns a server-side apply of body.
func (s *Server) Apply(at Address, manager string, force bool, body []byte) *rest.Request {
	return at.Object(s.Client.Patch(types.ApplyPatchType)).
		Param("fieldManager", manager).Param("force", strconv.FormatBool(force)).Body(body)
}
