package typed

import "github.com/fieldmerge/fieldmerge/schema"

// The functions in this file build a schema from decoded YAML that has passed
// validation. Decoding the text again, into the structs, would double the time.

type yamlMap = map[any]any

// field returns the zero value for a field that is absent or null.
func field[T any](data any, name string) T {
	fields, _ := data.(yamlMap)
	v, _ := fields[name].(T)
	return v
}

func optionalText[T ~string](data any, name string) *T {
	text, ok := field[any](data, name).(string)
	if !ok {
		return nil
	}
	converted := T(text)
	return &converted
}

func listOf[T any](data any, name string, build func(any) T) []T {
	items := field[[]any](data, name)
	if items == nil {
		return nil
	}
	built := make([]T, len(items))
	for i, item := range items {
		built[i] = build(item)
	}
	return built
}

func parserOf(data any) *Parser {
	return &Parser{Schema: schema.Schema{Types: listOf(data, "types", func(def any) schema.TypeDef {
		return schema.TypeDef{Name: field[string](def, "name"), Atom: atomOf(def)}
	})}}
}

func atomOf(data any) schema.Atom {
	atom := schema.Atom{Scalar: optionalText[schema.Scalar](data, "scalar")}
	if list := field[yamlMap](data, "list"); list != nil {
		atom.List = &schema.List{
			ElementType:         typeRefOf(list["elementType"]),
			ElementRelationship: schema.ElementRelationship(field[string](list, "elementRelationship")),
			Keys: listOf(list, "keys", func(key any) string {
				name, _ := key.(string)
				return name
			}),
		}
	}
	if fields := field[yamlMap](data, "map"); fields != nil {
		atom.Map = &schema.Map{
			Fields:              listOf(fields, "fields", structFieldOf),
			Unions:              listOf(fields, "unions", unionOf),
			ElementType:         typeRefOf(fields["elementType"]),
			ElementRelationship: schema.ElementRelationship(field[string](fields, "elementRelationship")),
		}
	}
	return atom
}

func typeRefOf(data any) schema.TypeRef {
	return schema.TypeRef{
		NamedType:           optionalText[string](data, "namedType"),
		Inlined:             atomOf(data),
		ElementRelationship: optionalText[schema.ElementRelationship](data, "elementRelationship"),
		Nullable:            field[bool](data, "nullable"),
	}
}

func structFieldOf(data any) schema.StructField {
	return schema.StructField{
		Name:    field[string](data, "name"),
		Type:    typeRefOf(field[any](data, "type")),
		Default: field[any](data, "default"),
	}
}

func unionOf(data any) schema.Union {
	return schema.Union{
		Discriminator:              optionalText[string](data, "discriminator"),
		DeduceInvalidDiscriminator: field[bool](data, "deduceInvalidDiscriminator"),
		Fields: listOf(data, "fields", func(member any) schema.UnionField {
			return schema.UnionField{
				FieldName:          field[string](member, "fieldName"),
				DiscriminatorValue: field[string](member, "discriminatorValue"),
			}
		}),
	}
}
