package managedfields

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/decoding"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
)

var errVersionRemoved = errors.New("this version of the built-in kind no longer exists")

// versionConverter converts the objects of one write to its managers' versions.
type versionConverter struct {
	server Server
	kind   *openapi.Kind // at the request's version
	result *Result
	types  map[string]typed.ParseableType
	// failure is the last error, of which the engine keeps only the text.
	failure error
}

// Convert implements merge.Converter.
func (c *versionConverter) Convert(obj *typed.TypedValue, version fieldpath.APIVersion) (*typed.TypedValue, error) {
	converted, err := c.convertTyped(obj, string(version))
	if err != nil && !c.IsMissingVersionError(err) {
		c.failure = err
	}
	return converted, err
}

// IsMissingVersionError implements merge.Converter.
func (c *versionConverter) IsMissingVersionError(err error) bool {
	return errors.Is(err, errVersionRemoved)
}

func (c *versionConverter) convertTyped(obj *typed.TypedValue, apiVersion string) (*typed.TypedValue, error) {
	fields := asObject(obj)
	if object.APIVersion(fields) == apiVersion {
		return obj, nil
	}
	targetType, err := c.typeAt(apiVersion)
	if err != nil {
		return nil, err
	}
	converted, err := c.convert(object.Clone(fields), apiVersion)
	if err != nil {
		return nil, err
	}
	// Here alone the server refuses a stored object that repeats a list key.
	parsed, err := targetType.FromUnstructured(converted)
	if err != nil {
		target := kindOf(converted)
		name, namespace := object.String(fields, "metadata", "name"), object.String(fields, "metadata", "namespace")
		return nil, &SchemaError{Kind: target, Namespace: namespace, Name: name, Live: true, Err: err}
	}
	return parsed, nil
}

// convert may change obj.
func (c *versionConverter) convert(obj map[string]any, apiVersion string) (map[string]any, error) {
	from := object.APIVersion(obj)
	if from == apiVersion {
		return obj, nil
	}
	if c.server.Convert != nil {
		converted, err := c.server.Convert(obj, apiVersion)
		if err == nil && converted == nil {
			err = errors.New("the ConvertFunc returned no object")
		}
		if err == nil {
			obj, err = object.Copy(converted)
		}
		if err != nil {
			return nil, fmt.Errorf("converting %s from %s to %s: %w", c.kind.Kind, from, apiVersion, err)
		}
	} else if c.needsCode() {
		c.noteApproximate(from)
		c.noteApproximate(apiVersion)
	}
	obj["apiVersion"] = apiVersion
	return obj, nil
}

func (c *versionConverter) needsCode() bool { return decoding.Of(c.kind).ConvertsByCode }

func (c *versionConverter) noteApproximate(apiVersion string) {
	noted := &c.result.ApproximateVersions
	if at, found := slices.BinarySearch(*noted, apiVersion); !found && apiVersion != c.kind.APIVersion() {
		*noted = slices.Insert(*noted, at, apiVersion)
	}
}

// typeAt returns the type by which managers at a version are judged.
func (c *versionConverter) typeAt(apiVersion string) (typed.ParseableType, error) {
	if apiVersion == c.kind.APIVersion() {
		return c.result.objectType, nil
	}
	if known, found := c.types[apiVersion]; found {
		return known, nil
	}
	switch removed, _ := c.server.Catalog.Removed(c.kind, apiVersion); {
	case removed && c.kind.Custom:
		return typed.ParseableType{}, &VersionError{APIVersion: apiVersion}
	case removed:
		c.noteDropped(apiVersion)
		return typed.ParseableType{}, errVersionRemoved
	}
	other, err := c.server.Catalog.Lookup(apiVersion, c.kind.Kind)
	if err != nil && !errors.As(err, new(*openapi.UnknownKindError)) {
		return typed.ParseableType{}, err
	}
	hasSchema := err == nil && other.Source != openapi.SourceDeduced
	if !hasSchema || c.needsCode() && c.server.Convert == nil && !c.kind.Custom {
		// The object keeps its shape, so it keeps its type.
		return c.result.objectType, nil
	}
	targetType := other.Type
	if len(c.result.NewerFields) > 0 || c.needsCode() && c.server.Convert == nil {
		targetType = cursor.Tolerate(targetType)
	}
	if c.types == nil {
		c.types = map[string]typed.ParseableType{}
	}
	c.types[apiVersion] = targetType
	return targetType, nil
}

func (c *versionConverter) noteDropped(apiVersion string) {
	for _, entry := range c.result.Before {
		if entry.APIVersion == apiVersion && !slices.ContainsFunc(c.result.DroppedEntries, entry.SameOwner) {
			c.result.DroppedEntries = append(c.result.DroppedEntries, entry)
		}
	}
}
