package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/builtin"
	"github.com/fieldmerge/fieldmerge/internal/nearest"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Catalog maps kinds to their schemas. The nil Catalog is empty.
type Catalog struct {
	layers []*layer // the one that wins first
}

// layer is what one source says.
type layer struct {
	kinds map[GroupVersionKind]func() (*Kind, error)
	// complete means that a kind has no versions but those listed here, so
	// that a version deleted from a definition is not found in an older layer.
	complete bool
	// everyKind, if set, is the pattern of the answer for any kind.
	everyKind   *Kind
	mergeSchema *schema.Schema
	warnings    []string
}

func catalogOf(l *layer) *Catalog { return &Catalog{layers: []*layer{l}} }

func (c *Catalog) all() []*layer {
	if c == nil {
		return nil
	}
	return c.layers
}

// Join returns a catalog of the kinds in all the given ones. Where several know
// a kind, the last wins. A CustomResourceDefinition hides every earlier version
// of its kind.
func Join(catalogs ...*Catalog) *Catalog {
	joined := &Catalog{}
	for _, catalog := range slices.Backward(catalogs) {
		joined.layers = append(joined.layers, catalog.all()...)
	}
	return joined
}

// Deduced returns a catalog that answers for every kind with the deduced type,
// in which maps are granular and lists atomic. Give it to [Join] first, to use
// it only for kinds that have no schema.
func Deduced() *Catalog {
	return catalogOf(&layer{everyKind: &Kind{Type: typed.DeducedParseableType, Source: SourceDeduced, Served: true}})
}

// UnknownKindError says that a catalog has no schema for a kind.
type UnknownKindError struct {
	GroupVersionKind
	// Versions lists the versions of the kind that the catalog does have.
	Versions []string

	catalog *Catalog
}

// Error names the kind, and the versions of it that are known or else a known
// kind that may have been meant.
func (e *UnknownKindError) Error() string {
	message := fmt.Sprintf("no schema for kind %q in %q", e.Kind, e.APIVersion())
	if len(e.Versions) > 0 {
		message += " (known versions: " + strings.Join(e.Versions, ", ") + ")"
	} else if meant, ok := e.nearestKind(); ok {
		message += fmt.Sprintf("; did you mean %q in %q?", meant.Kind, meant.APIVersion())
	}
	return message
}

// nearestKind looks for a misspelt kind in its group, and for a built-in kind in
// the wrong group. A group with a dot may be a custom one that reuses the name.
func (e *UnknownKindError) nearestKind() (GroupVersionKind, bool) {
	var names []string
	byName := map[string]GroupVersionKind{}
	for _, known := range e.catalog.Kinds() {
		if known.APIVersion() == e.APIVersion() || known.Kind == e.Kind && !strings.Contains(e.Group, ".") {
			if _, seen := byName[known.Kind]; !seen {
				names, byName[known.Kind] = append(names, known.Kind), known
			}
		}
	}
	if moved, ok := byName[e.Kind]; ok {
		return moved, true
	}
	name, ok := nearest.Name(e.Kind, names)
	return byName[name], ok
}

// Lookup returns a kind, given an object's apiVersion and kind. The error is an
// [*UnknownKindError], unless the kind's OpenAPI definition is faulty.
func (c *Catalog) Lookup(apiVersion, kind string) (*Kind, error) {
	wanted := parseKind(apiVersion, kind)
	for _, l := range c.all() {
		if load := l.kinds[wanted]; load != nil {
			return load()
		}
		if l.everyKind != nil {
			found := *l.everyKind
			found.GroupVersionKind = wanted
			return &found, nil
		}
		if l.complete && len(l.versions(wanted.Group, kind)) > 0 {
			break
		}
	}
	return nil, &UnknownKindError{GroupVersionKind: wanted, Versions: c.Versions(wanted.Group, kind), catalog: c}
}

// Versions returns the known versions of a kind, sorted by name.
func (c *Catalog) Versions(group, kind string) []string {
	var versions []string
	for _, l := range c.all() {
		found := l.versions(group, kind)
		versions = append(versions, found...)
		if l.complete && len(found) > 0 {
			break
		}
	}
	slices.Sort(versions)
	return slices.Compact(versions)
}

func (l *layer) versions(group, kind string) []string {
	var versions []string
	for known := range l.kinds {
		if known.Group == group && known.Kind == kind {
			versions = append(versions, known.Version)
		}
	}
	return versions
}

// Kinds lists the catalog's kinds, sorted by group, kind and version.
func (c *Catalog) Kinds() []GroupVersionKind {
	var kinds []GroupVersionKind
	hiddenBy := map[GroupVersionKind]*layer{}
	for _, l := range c.all() {
		for known := range l.kinds {
			anyVersion := GroupVersionKind{Group: known.Group, Kind: known.Kind}
			if hider := hiddenBy[anyVersion]; hider != nil && hider != l {
				continue
			}
			if l.complete {
				hiddenBy[anyVersion] = l
			}
			kinds = append(kinds, known)
		}
	}
	slices.SortFunc(kinds, func(a, b GroupVersionKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(kinds)
}

// Warnings returns what a user should know of the catalog's sources.
func (c *Catalog) Warnings() []string {
	var warnings []string
	for _, l := range c.all() {
		warnings = append(warnings, l.warnings...)
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}

// MergeSchema returns the merge schema that the catalog was loaded from, or
// nil. Such a schema names no kinds: see [Catalog.WithType].
func (c *Catalog) MergeSchema() *schema.Schema {
	for _, l := range c.all() {
		if l.mergeSchema != nil {
			return l.mergeSchema
		}
	}
	return nil
}

// WithType returns a catalog that answers for every kind with the named type of
// the catalog's merge schema. A struct that does not declare apiVersion, kind
// or metadata gets them as Kubernetes defines them.
func (c *Catalog) WithType(name string) (*Catalog, error) {
	var names []string
	for _, l := range c.all() {
		if l.mergeSchema == nil {
			continue
		}
		if _, found := l.mergeSchema.FindNamedType(name); found {
			kind := &Kind{Type: withEnvelope(l.mergeSchema, name), Source: SourceMergeSchema, Served: true}
			return catalogOf(&layer{everyKind: kind, mergeSchema: l.mergeSchema}), nil
		}
		for _, definition := range l.mergeSchema.Types {
			names = append(names, definition.Name)
		}
	}
	if names == nil {
		return nil, errors.New("a type can only be chosen from a merge schema, and none was given")
	}
	const shown = 20
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return nil, fmt.Errorf("the merge schema has no type %q; it has %s", name, strings.Join(names, ", "))
}

func withEnvelope(s *schema.Schema, name string) typed.ParseableType {
	root, _ := s.FindNamedType(name)
	text, metadata := schema.String, builtin.ObjectMeta
	missing := slices.DeleteFunc([]schema.StructField{
		{Name: "apiVersion", Type: schema.TypeRef{Inlined: schema.Atom{Scalar: &text}}},
		{Name: "kind", Type: schema.TypeRef{Inlined: schema.Atom{Scalar: &text}}},
		{Name: "metadata", Type: schema.TypeRef{NamedType: &metadata}},
	}, func(field schema.StructField) bool {
		return root.Map == nil || slices.ContainsFunc(root.Fields, func(f schema.StructField) bool { return f.Name == field.Name })
	})
	if len(missing) == 0 {
		return typed.ParseableType{Schema: s, TypeRef: schema.TypeRef{NamedType: &name}}
	}
	// The original stays, because the type may contain itself.
	whole := schema.TypeDef{Name: name + " with envelope", Atom: schema.Atom{Map: &schema.Map{
		Fields:              slices.Concat(missing, root.Fields),
		ElementType:         root.Map.ElementType,
		ElementRelationship: root.Map.ElementRelationship,
	}}}
	return namedType(whole.Name, withObjectMeta(slices.Concat(s.Types, []schema.TypeDef{whole})))
}
