package managedfields

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/internal/undeclared"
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
func (c *versionConverter) Convert(object *typed.TypedValue, version fieldpath.APIVersion) (*typed.TypedValue, error) {
	converted, err := c.convertTyped(object, string(version))
	if err != nil && !c.IsMissingVersionError(err) {
		c.failure = err
	}
	return converted, err
}

// IsMissingVersionError implements merge.Converter.
func (c *versionConverter) IsMissingVersionError(err error) bool {
	return errors.Is(err, errVersionRemoved)
}

func (c *versionConverter) convertTyped(object *typed.TypedValue, apiVersion string) (*typed.TypedValue, error) {
	fields, _ := object.AsValue().Unstructured().(map[string]any)
	if tree.String(fields, "apiVersion") == apiVersion {
		return object, nil
	}
	targetType, err := c.typeAt(apiVersion)
	if err != nil {
		return nil, err
	}
	converted, err := c.convert(asObject(object), apiVersion)
	if err != nil {
		return nil, err
	}
	// Here alone the server refuses a stored object that repeats a list key.
	parsed, err := targetType.FromUnstructured(converted)
	if err != nil {
		target := kindOf(converted)
		name, namespace := tree.String(fields, "metadata", "name"), tree.String(fields, "metadata", "namespace")
		return nil, &SchemaError{Kind: target, Namespace: namespace, Name: name, Live: true, Err: err}
	}
	return parsed, nil
}

// convert may change object.
func (c *versionConverter) convert(object map[string]any, apiVersion string) (map[string]any, error) {
	from := tree.String(object, "apiVersion")
	if from == apiVersion {
		return object, nil
	}
	if c.server.Convert != nil {
		converted, err := c.server.Convert(object, apiVersion)
		if err == nil && converted == nil {
			err = errors.New("the ConvertFunc returned no object")
		}
		if err == nil {
			object, err = tree.Copy(converted)
		}
		if err != nil {
			return nil, fmt.Errorf("converting %s from %s to %s: %w", c.kind.Kind, from, apiVersion, err)
		}
	} else if c.needsCode() {
		c.noteApproximate(from)
		c.noteApproximate(apiVersion)
	}
	object["apiVersion"] = apiVersion
	return object, nil
}

// needsCode reports whether the server may do more than change apiVersion.
func (c *versionConverter) needsCode() bool {
	switch c.kind.Source {
	case openapi.SourceCRD:
		return c.kind.ConversionWebhook
	case openapi.SourceMergeSchema, openapi.SourceDeduced:
		return false
	default:
		return true
	}
}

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
	other, err := c.server.Catalog.Lookup(apiVersion, c.kind.Kind)
	var unknown *openapi.UnknownKindError
	if err != nil && !errors.As(err, &unknown) {
		return typed.ParseableType{}, err
	}
	// A catalog that answers for every kind says nothing of this one's versions.
	exists := err == nil && (other.Source == c.kind.Source || other.Source != openapi.SourceDeduced)
	switch {
	case !exists && c.kind.Source == openapi.SourceCRD:
		return typed.ParseableType{}, &VersionError{APIVersion: apiVersion}
	case !exists && c.isRemovedBuiltin(apiVersion):
		c.noteDropped(apiVersion)
		return typed.ParseableType{}, errVersionRemoved
	case !exists, c.needsCode() && c.server.Convert == nil && !c.kind.Custom:
		// The object keeps its shape, so it keeps its type.
		return c.result.objectType, nil
	}
	targetType := other.Type
	if len(c.result.NewerFields) > 0 || c.needsCode() && c.server.Convert == nil {
		targetType = undeclared.Tolerate(targetType)
	}
	if c.types == nil {
		c.types = map[string]typed.ParseableType{}
	}
	c.types[apiVersion] = targetType
	return targetType, nil
}

func (c *versionConverter) isRemovedBuiltin(apiVersion string) bool {
	_, err := openapi.Builtin().Lookup(apiVersion, c.kind.Kind)
	return err != nil && len(openapi.Builtin().Versions(c.kind.Group, c.kind.Kind)) > 0
}

func (c *versionConverter) noteDropped(apiVersion string) {
	for _, entry := range c.result.Before {
		if entry.APIVersion == apiVersion && !slices.ContainsFunc(c.result.DroppedEntries, entry.SameOwner) {
			c.result.DroppedEntries = append(c.result.DroppedEntries, entry)
		}
	}
}
