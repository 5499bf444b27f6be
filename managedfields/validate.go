package managedfields

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/locate"
	"github.com/fieldmerge/fieldmerge/internal/nearest"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/value"
)

// Fault is one reason for which a server would refuse a manifest.
type Fault struct {
	// Path names list items by their keys where they have any.
	Path fieldpath.Path
	// Indexed is Path with every item named by its index, which tells duplicates apart.
	Indexed fieldpath.Path
	// Duplicates is, for a repeated key, the indexed path of the first item with it.
	Duplicates fieldpath.Path
	// Message may end in "got" and a value from the manifest.
	Message string
	// ApplyOnly means that a stored object, or an update, may be like this.
	ApplyOnly bool
}

// Validate lists everything for which server-side apply would refuse the shape
// of a manifest: unknown fields, wrong types, duplicate keys, items without a
// key, a missing name, and null scalars that a CRD does not allow. A server
// stops at the first few. It does not judge values, such as ranges and patterns.
// The error is that of [openapi.Catalog.Lookup].
func Validate(manifest map[string]any, catalog *openapi.Catalog) ([]Fault, error) {
	kind, err := catalog.Lookup(tree.String(manifest, "apiVersion"), tree.String(manifest, "kind"))
	if err != nil {
		return nil, err
	}
	v := validator{zeroKeysAreMissing: !kind.Custom && kind.Source != openapi.SourceMergeSchema}
	if entries := tree.Map(manifest, "metadata")["managedFields"]; entries != nil {
		path := fieldpath.MakePathOrDie("metadata", "managedFields")
		v.faults = append(v.faults, Fault{Path: path, Indexed: path, Message: "must not be in a manifest that is applied", ApplyOnly: true})
	}
	if name, _ := tree.Get(manifest, "metadata", "name"); name == nil || name == "" {
		path := fieldpath.MakePathOrDie("metadata", "name")
		v.faults = append(v.faults, Fault{Path: path, Indexed: path, Message: "must be in a manifest that is applied", ApplyOnly: true})
	}
	v.refusedNulls = &fieldpath.Set{}
	for _, path := range kind.RefusedNulls(manifest) {
		// The main endpoint does not store a status that has its own.
		if !kind.HasSubresource(subresourceStatus) || !path[:1].Equals(namesPath("status")) {
			v.refusedNulls.Insert(path)
		}
	}
	v.check(withoutManagedFields(manifest), locate.TypeOf(kind.Type), kind.Definition)
	return v.faults, nil
}

type validator struct {
	// zeroKeysAreMissing is set for built-in kinds. Their required keys default to
	// "" or 0, so an item without one merges, and is refused afterwards.
	zeroKeysAreMissing bool
	// refusedNulls has indexed paths.
	refusedNulls  *fieldpath.Set
	path, indexed fieldpath.Path
	faults        []Fault
}

// faultf returns the new fault, which may be changed until the next one is added.
func (v *validator) faultf(format string, args ...any) *Fault {
	v.faults = append(v.faults, Fault{Path: slices.Clone(v.path), Indexed: slices.Clone(v.indexed), Message: fmt.Sprintf(format, args...)})
	return &v.faults[len(v.faults)-1]
}

func (v *validator) push(element, indexed fieldpath.PathElement) {
	v.path, v.indexed = append(v.path, element), append(v.indexed, indexed)
}

func (v *validator) pop() { v.path, v.indexed = v.path[:len(v.path)-1], v.indexed[:len(v.indexed)-1] }

// check takes the part of a CRD's schema that describes data, or nil, as definition.
func (v *validator) check(data any, t locate.Type, definition map[string]any) {
	fields, isMap := data.(map[string]any)
	items, isList := data.([]any)
	switch {
	case !t.Known():
		v.faultf("the schema has no type for this field")
	case isMap && t.Map != nil:
		v.checkFields(fields, t, definition)
	case isList && t.List != nil:
		v.checkItems(items, t, tree.Map(definition, "items"))
	case data == nil && t.Map == nil && t.List == nil && v.refusedNulls.Has(v.indexed):
		// A null container may yet be filled by what the live object has.
		v.faultf("null is not allowed here; leave it out, or give it a value").ApplyOnly = true
	case data != nil && !fitsScalar(data, t.Scalar):
		v.faultf("expected %s, got %s", describeType(t), describeData(data))
	}
}

func (v *validator) checkFields(fields map[string]any, t locate.Type, definition map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		element := fieldpath.FieldNameElement(name)
		v.push(element, element)
		switch fieldType := t.Field(name); {
		case t.Declares(name):
			v.check(fields[name], fieldType, tree.Map(definition, "properties", name))
		case t.Map.ElementType != schema.TypeRef{}:
			v.check(fields[name], fieldType, tree.Map(definition, "additionalProperties"))
		default:
			v.faultf("unknown field%s", suggestField(name, t)).ApplyOnly = true
		}
		v.pop()
	}
}

func suggestField(name string, t locate.Type) string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	if meant, ok := nearest.Name(name, names); ok {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

func (v *validator) checkItems(items []any, list locate.Type, definition map[string]any) {
	type earlier struct {
		element fieldpath.PathElement
		index   int
	}
	itemType, seen := list.Item(), map[string]earlier{}
	for i, item := range items {
		index := fieldpath.IndexElement(i)
		element, identified := list.Identify(item)
		missing := v.missingKeys(item, list, definition, identified)
		if !identified || len(missing) > 0 {
			element = index
		}
		v.push(element, index)
		before := len(v.faults)
		v.check(item, itemType, definition)
		switch first, repeated := seen[locate.ID(element)]; {
		case !list.Associative():
		case len(missing) > 0:
			v.faultf("the item has no key: it needs %s", strings.Join(missing, " and "))
		case !identified && len(v.faults) == before:
			v.faultf("an item of this list cannot be %s", describeData(item))
		case repeated && first.element.Equals(element):
			fault := v.faultf("duplicate key")
			fault.ApplyOnly = true
			fault.Duplicates = append(slices.Clone(v.indexed[:len(v.indexed)-1]), fieldpath.IndexElement(first.index))
		default:
			seen[locate.ID(element)] = earlier{element, i}
		}
		v.pop()
	}
}

// missingKeys returns, quoted, the key fields that the item cannot do without.
func (v *validator) missingKeys(item any, list locate.Type, definition map[string]any, identified bool) []string {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return nil
	}
	itemType := list.Item()
	var missing []string
	for _, name := range list.Keys() {
		if fields[name] != nil {
			continue
		}
		fallback := itemType.Default(name)
		required := fallback == nil && slices.Contains(tree.List(definition, "required"), any(name))
		// An image pull secret is the one item that a server stores without its key.
		zero := v.zeroKeysAreMissing && (fallback == "" || tree.Equal(fallback, 0)) && !strings.HasSuffix(itemType.Name, ".LocalObjectReference")
		if !identified || required || zero {
			missing = append(missing, fmt.Sprintf("%q", name))
		}
	}
	return missing
}

func fitsScalar(data any, scalar *schema.Scalar) bool {
	if scalar == nil {
		return false
	}
	v := value.NewValueInterface(data)
	number := v.IsInt() || v.IsFloat()
	switch *scalar {
	case schema.Numeric:
		return number
	case schema.String:
		return v.IsString()
	case schema.Boolean:
		return v.IsBool()
	case schema.Untyped:
		return number || v.IsString() || v.IsBool()
	}
	return false
}

func describeType(t locate.Type) string {
	var shapes []string
	if t.Scalar != nil {
		shapes = append(shapes, map[schema.Scalar]string{
			schema.Numeric: "a number", schema.String: "a string", schema.Boolean: "true or false", schema.Untyped: "a scalar",
		}[*t.Scalar])
	}
	if t.List != nil {
		shapes = append(shapes, "a list")
	}
	if t.Map != nil {
		shapes = append(shapes, "a map")
	}
	return strings.Join(shapes, " or ")
}

func describeData(data any) string {
	switch v := value.NewValueInterface(data); {
	case v.IsNull():
		return "null"
	case v.IsMap():
		return "a map"
	case v.IsList():
		return "a list"
	case v.IsString():
		return fmt.Sprintf("the string %.60q", data)
	case v.IsBool():
		return fmt.Sprintf("the boolean %v", data)
	case v.IsInt() || v.IsFloat():
		return fmt.Sprintf("the number %v", data)
	}
	return fmt.Sprintf("a Go %T", data)
}
