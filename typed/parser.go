package typed

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/value"
)

// YAMLObject is the text of a YAML document.
type YAMLObject string

// A Parser hands out the types of a schema. A literal is as good as one from NewParser.
type Parser struct {
	Schema schema.Schema
}

// TypeNames returns the names of the schema's types, in its order.
func (p *Parser) TypeNames() (names []string) {
	for _, def := range p.Schema.Types {
		names = append(names, def.Name)
	}
	return names
}

// Type returns the type with this name. If there is none, using it fails.
func (p *Parser) Type(name string) ParseableType {
	return ParseableType{TypeRef: schema.TypeRef{NamedType: &name}, Schema: &p.Schema}
}

// A ParseableType makes values of one type. Each method validates what it is given.
type ParseableType struct {
	TypeRef schema.TypeRef
	Schema  *schema.Schema
}

// IsValid reports whether the type is in the schema.
func (p ParseableType) IsValid() bool {
	if p.Schema == nil {
		return false
	}
	_, ok := p.Schema.Resolve(p.TypeRef)
	return ok
}

// FromYAML reads one YAML 1.1 document. Keys that are numbers or booleans become
// strings, as they do in Kubernetes.
func (p ParseableType) FromYAML(object YAMLObject, opts ...ValidationOptions) (*TypedValue, error) {
	var data any
	if err := decodeOnly(object, &data, false); err != nil {
		return nil, err
	}
	if err := checkAliases(data, object); err != nil {
		return nil, err
	}
	if fault := stringifyKeys(data); fault != nil {
		return nil, fault.asError()
	}
	return p.FromUnstructured(data, opts...)
}

// FromUnstructured types data that [value.NewValueInterface] can view. It does not copy it.
func (p ParseableType) FromUnstructured(in any, opts ...ValidationOptions) (*TypedValue, error) {
	return AsTypedUnvalidated(nil, p.Schema, p.TypeRef).holding(in).validated(opts)
}

// FromStructured types the Go value that in points to. It does not copy it.
func (p ParseableType) FromStructured(in any, opts ...ValidationOptions) (*TypedValue, error) {
	v, err := value.NewValueReflect(in)
	if err != nil {
		return nil, fmt.Errorf("error creating struct value reflector: %w", err)
	}
	return AsTyped(v, p.Schema, p.TypeRef, opts...)
}

// DeducedParseableType is the type of data without a schema: maps are granular,
// and lists are atomic.
var DeducedParseableType ParseableType = deducedType()

func deducedType() ParseableType {
	atomic, deduced := "__untyped_atomic_", "__untyped_deduced_"
	anything := func(name *string, relationship schema.ElementRelationship) schema.TypeDef {
		untyped := schema.Untyped
		return schema.TypeDef{Name: *name, Atom: schema.Atom{
			Scalar: &untyped,
			List:   &schema.List{ElementType: schema.TypeRef{NamedType: &atomic}, ElementRelationship: schema.Atomic},
			Map:    &schema.Map{ElementType: schema.TypeRef{NamedType: name}, ElementRelationship: relationship},
		}}
	}
	types := []schema.TypeDef{anything(&atomic, schema.Atomic), anything(&deduced, schema.Separable)}
	return (&Parser{Schema: schema.Schema{Types: types}}).Type(deduced)
}
