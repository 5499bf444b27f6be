package schema

import (
	"reflect"
	"slices"
)

// Equals reports whether the schemas define the same types in the same order.
func (s *Schema) Equals(b *Schema) bool {
	return bothNilOr(s, b, func() bool { return allEqual(s.Types, b.Types, (*TypeDef).Equals) })
}

// Equals reports whether the definitions have the same name and atom.
func (d *TypeDef) Equals(b *TypeDef) bool {
	return bothNilOr(d, b, func() bool { return d.Name == b.Name && d.Atom.Equals(&b.Atom) })
}

// Equals reports whether the references are written alike. It resolves no name.
func (r *TypeRef) Equals(b *TypeRef) bool {
	return bothNilOr(r, b, func() bool {
		return samePointee(r.NamedType, b.NamedType) && samePointee(r.ElementRelationship, b.ElementRelationship) &&
			r.Nullable == b.Nullable && r.Inlined.Equals(&b.Inlined)
	})
}

// Equals reports whether the atoms agree in every shape.
func (a *Atom) Equals(b *Atom) bool {
	return bothNilOr(a, b, func() bool {
		return samePointee(a.Scalar, b.Scalar) && a.List.Equals(b.List) && a.Map.Equals(b.Map)
	})
}

// Equals reports whether the maps are alike, down to the order of their fields.
func (m *Map) Equals(b *Map) bool {
	return bothNilOr(m, b, func() bool {
		return m.ElementRelationship == b.ElementRelationship && m.ElementType.Equals(&b.ElementType) &&
			allEqual(m.Fields, b.Fields, (*StructField).Equals) && allEqual(m.Unions, b.Unions, (*Union).Equals)
	})
}

// Equals reports whether the fields have the same name, type and default.
func (f *StructField) Equals(b *StructField) bool {
	return bothNilOr(f, b, func() bool {
		return f.Name == b.Name && reflect.DeepEqual(f.Default, b.Default) && f.Type.Equals(&b.Type)
	})
}

// Equals reports whether the unions are alike, down to the order of their fields.
func (u *Union) Equals(b *Union) bool {
	return bothNilOr(u, b, func() bool {
		return samePointee(u.Discriminator, b.Discriminator) &&
			u.DeduceInvalidDiscriminator == b.DeduceInvalidDiscriminator && slices.Equal(u.Fields, b.Fields)
	})
}

// Equals reports whether the members have the same name and discriminator.
func (f *UnionField) Equals(b *UnionField) bool { return samePointee(f, b) }

// Equals reports whether the lists are alike, down to the order of their keys.
func (l *List) Equals(b *List) bool {
	return bothNilOr(l, b, func() bool {
		return l.ElementRelationship == b.ElementRelationship && slices.Equal(l.Keys, b.Keys) &&
			l.ElementType.Equals(&b.ElementType)
	})
}

func bothNilOr[T any](a, b *T, equal func() bool) bool {
	return a == b || a != nil && b != nil && equal()
}

func samePointee[T comparable](a, b *T) bool {
	return bothNilOr(a, b, func() bool { return *a == *b })
}

func allEqual[T any](a, b []T, equal func(a, b *T) bool) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !equal(&a[i], &b[i]) {
			return false
		}
	}
	return true
}
