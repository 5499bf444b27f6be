package probe

import (
	"bytes"
	"hash/fnv"

	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
	"github.com/fieldmerge/fieldmerge/value"
)

// Schema is a parsed random schema.
type Schema struct {
	types *fixture.Types
	root  typed.ParseableType
}

// NewSchema parses the schema once, for many probes.
func NewSchema(types *fixture.Types) (Schema, error) {
	parser, err := typed.NewParser(typed.YAMLObject(types.Text))
	if err != nil {
		return Schema{}, err
	}
	return Schema{types, parser.Type(random.RootType)}, nil
}

func (s Schema) unvalidated(data any, form fixture.Form) *typed.TypedValue {
	encoded, structured := s.types.Encode(data, random.RootType, form)
	v := value.NewValueInterface(encoded)
	if structured {
		var err error
		if v, err = value.NewValueReflect(encoded); err != nil {
			panic(err)
		}
	}
	return typed.AsTypedUnvalidated(v, s.root.Schema, s.root.TypeRef)
}

// Validate validates data with and without duplicates allowed.
func (s Schema) Validate(data any, form fixture.Form) Report {
	report, valid := Report{}, func() any { return "valid" }
	object := s.unvalidated(data, form)
	try(report, "Validate", func() any { return orError(valid, object.Validate()) })
	try(report, "AllowDuplicates", func() any { return orError(valid, object.Validate(typed.AllowDuplicates)) })
	return report
}

// Pair runs every operation of package typed on two objects, which need not be
// valid. The salt picks the sets to remove and extract.
func (s Schema) Pair(leftData, rightData any, leftForm, rightForm fixture.Form, salt byte) Report {
	return operate(s.unvalidated(leftData, leftForm), s.unvalidated(rightData, rightForm), salt)
}

// Structs does the same for two Go values, whose fields are of one of the
// deduced schema's types. The root is an inline type.
func Structs(typeName string, left, right any) Report {
	root := typed.DeducedParseableType
	root.TypeRef = schema.TypeRef{Inlined: schema.Atom{Map: &schema.Map{ElementType: schema.TypeRef{NamedType: &typeName}}}}
	return operate(mustSucceed(root.FromStructured(left)), mustSucceed(root.FromStructured(right)), 3)
}

func operate(left, right *typed.TypedValue, salt byte) Report {
	report := Report{}
	try(report, "ToFieldSet", func() any {
		set, err := left.ToFieldSet()
		return orError(func() any {
			return []any{describeSet(set), describeSet(set.EnsureNamedFieldsAreMembers(left.Schema(), left.TypeRef()))}
		}, err)
	})
	try(report, "Merge", func() any {
		merged, err := left.Merge(right)
		return orError(func() any { return dataOf(merged.AsValue()) }, err)
	})
	try(report, "Compare", func() any {
		c, err := left.Compare(right)
		return orError(func() any {
			return []any{describeSet(c.Added), describeSet(c.Modified), describeSet(c.Removed), c.IsSame(), c.String(), c.ExcludeFields(sample(c.Added, salt)).String()}
		}, err)
	})
	if all, err := right.Empty().Compare(right); err == nil {
		some := sample(all.Added, salt)
		try(report, "RemoveItems", func() any { return dataOf(left.RemoveItems(some).AsValue()) })
		try(report, "RemoveItems of leaves", func() any { return dataOf(left.RemoveItems(sample(all.Added.Leaves(), salt)).AsValue()) })
		try(report, "a set with empty children", func() any {
			hollow := some.Leaves().Copy()
			for element := range all.Added.Children.All() {
				hollow.Children.Descend(element)
			}
			return []any{dataOf(left.RemoveItems(hollow).AsValue()), dataOf(left.ExtractItems(hollow).AsValue())}
		})
		// The reference extracts a member with members below it wrongly.
		try(report, "ExtractItems", func() any { return dataOf(left.ExtractItems(some.Leaves()).AsValue()) })
		try(report, "ExtractItems with keys", func() any {
			return dataOf(left.ExtractItems(some.Leaves(), typed.WithAppendKeyFields()).AsValue())
		})
	}
	report["operands afterwards"] = []any{dataOf(left.AsValue()), dataOf(right.AsValue())}
	return report
}

// sample keeps some of a set's members, whatever their order.
func sample(set *fieldpath.Set, salt byte) *fieldpath.Set {
	kept := fieldpath.NewSet()
	set.Iterate(func(path fieldpath.Path) {
		hash := fnv.New32a()
		hash.Write(append([]byte{salt}, path.String()...))
		if hash.Sum32()>>8%8 <= uint32(salt%6) {
			kept.Insert(path)
		}
	})
	return kept
}

// Reconcile takes the fields of data from the old schema to this one.
func (s Schema) Reconcile(old Schema, data any, salt byte) Report {
	report := Report{}
	try(report, "ReconcileFieldSetWithSchema", func() any {
		object := old.unvalidated(data, fixture.Unstructured)
		all, err := object.Empty().Compare(object)
		if err != nil {
			panic(err)
		}
		set := sample(all.Added, salt)
		reconciled, err := typed.ReconcileFieldSetWithSchema(set, s.unvalidated(nil, fixture.Unstructured))
		return orError(func() any {
			return []any{describeSet(reconciled), describeSet(set.EnsureNamedFieldsAreMembers(s.root.Schema, s.root.TypeRef)), describeSet(set)}
		}, err)
	})
	return report
}

// Parser reads a schema, and resolves its types.
func Parser(text string) Report {
	report := Report{}
	try(report, "NewParser", func() any {
		parser, err := typed.NewParser(typed.YAMLObject(text))
		if err != nil {
			return "error"
		}
		var valid []bool
		for _, name := range append(parser.TypeNames(), "absent") {
			valid = append(valid, parser.Type(name).IsValid())
		}
		return []any{parser.TypeNames(), valid, bytesOrError(yaml.Marshal(&parser.Schema))}
	})
	return report
}

// YAML reads text under the deduced type.
func YAML(text []byte) Report {
	report := Report{}
	try(report, "FromYAML", func() any {
		object, err := typed.DeducedParseableType.FromYAML(typed.YAMLObject(bytes.Clone(text)))
		if err != nil {
			return "error"
		}
		return dataOf(object.AsValue())
	})
	return report
}
