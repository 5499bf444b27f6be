package typed

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/schema"
)

// NewParser reads a schema. It checks only the structure, so a dangling name
// fails when it is used; [schema.Check] finds such faults beforehand.
func NewParser(schema YAMLObject) (*Parser, error) {
	// Parsing YAML is nearly all of the time, and programs pay it at start-up. So
	// the text is parsed again, for validation, only if a strict reading leaves doubt.
	p := new(Parser)
	if decodeOnly(schema, &p.Schema, true) == nil && !inspect(&p.Schema) {
		return p, nil
	}
	if _, err := schemaType().FromYAML(schema); err != nil {
		return nil, fmt.Errorf("unable to validate schema: %s", err.Error())
	}
	p = new(Parser)
	if err := decodeOnly(schema, &p.Schema, false); err != nil {
		return nil, err
	}
	inspect(&p.Schema)
	return p, nil
}

var schemaType = sync.OnceValue(func() ParseableType {
	p := new(Parser)
	if err := yaml.Unmarshal([]byte(schema.SchemaSchemaYAML), &p.Schema); err != nil {
		panic(fmt.Errorf("schema.SchemaSchemaYAML: %w", err))
	}
	return p.Type("schema")
})

// inspect makes the keys in defaults strings, and reports whether s has anything
// that a strict decoder accepts and validation may not: a name that is missing or
// repeated, an invalid default, or text that may have been a number or a boolean.
func inspect(s *schema.Schema) (doubtful bool) {
	var in inspection
	in.names(len(s.Types), func(i int) string { return s.Types[i].Name })
	for _, def := range s.Types {
		in.atom(def.Atom)
	}
	return in.doubtful
}

type inspection struct {
	doubtful bool
	sorted   []string
}

var yamlBooleans = []string{"y", "n", "yes", "no", "on", "off", "true", "false"}

func (in *inspection) text(text *string) {
	if text != nil && *text != "" && !in.doubtful {
		in.doubtful = strings.IndexByte("+-.0123456789", (*text)[0]) >= 0 || len(*text) <= len("false") &&
			slices.ContainsFunc(yamlBooleans, func(word string) bool { return strings.EqualFold(word, *text) })
	}
}

func (in *inspection) names(count int, name func(int) string) {
	in.sorted = in.sorted[:0]
	for i := range count {
		in.sorted = append(in.sorted, name(i))
		in.text(&in.sorted[i])
	}
	slices.Sort(in.sorted)
	in.doubtful = in.doubtful || count > 0 && in.sorted[0] == "" || len(slices.Compact(in.sorted)) < count
}

func (in *inspection) ref(ref *schema.TypeRef) {
	in.text(ref.NamedType)
	in.text((*string)(ref.ElementRelationship))
	in.atom(ref.Inlined)
}

func (in *inspection) atom(atom schema.Atom) {
	in.text((*string)(atom.Scalar))
	if list := atom.List; list != nil {
		in.text((*string)(&list.ElementRelationship))
		in.names(len(list.Keys), func(i int) string { return list.Keys[i] })
		in.ref(&list.ElementType)
	}
	m := atom.Map
	if m == nil {
		return
	}
	in.text((*string)(&m.ElementRelationship))
	in.ref(&m.ElementType)
	in.names(len(m.Fields), func(i int) string { return m.Fields[i].Name })
	for i := range m.Fields {
		in.ref(&m.Fields[i].Type)
		if data := m.Fields[i].Default; data != nil {
			_, err := DeducedParseableType.FromUnstructured(data)
			in.doubtful = stringifyKeys(data) != nil || err != nil || in.doubtful
		}
	}
	for _, union := range m.Unions {
		in.text(union.Discriminator)
		in.names(len(union.Fields), func(i int) string { return union.Fields[i].FieldName })
		for i := range union.Fields {
			in.text(&union.Fields[i].DiscriminatorValue)
		}
	}
}
