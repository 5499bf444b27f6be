package migrate

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Types is one value's type in the schema that is left, and in the one that is adopted.
type Types struct{ From, To cursor.Type }

// Field returns the types of a field. A side that would not store it knows nothing.
func (t Types) Field(name string) Types {
	return Types{t.From.StoredField(name), t.To.StoredField(name)}
}

// Item returns the types of a list's items.
func (t Types) Item() Types { return Types{t.From.Item(), t.To.Item()} }

// Rekeyed reports whether a list can identify an item differently afterwards.
func (t Types) Rekeyed() bool {
	if t.From.Associative() != t.To.Associative() || !slices.Equal(t.From.Keys(), t.To.Keys()) {
		return true
	}
	return slices.ContainsFunc(t.To.Keys(), t.Item().DefaultChanged)
}

// DefaultChanged reports whether the named field has another default afterwards.
func (t Types) DefaultChanged(name string) bool {
	return !object.Equal(t.From.Default(name), t.To.Default(name))
}

// LostKeys returns the former keys of a list whose fields leave the schema too.
func (t Types) LostKeys() []string { return unknownFields(t.To.Item(), t.From.Keys()) }

// newKeys returns the present keys of a list whose fields the old schema lacked.
func (t Types) newKeys() []string { return unknownFields(t.From.Item(), t.To.Keys()) }

func unknownFields(item cursor.Type, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return item.StoredField(name).Known() })
}

// onlyGainsOptionalKeys reports whether every name that a list's items could
// have had keeps its meaning.
func (t Types) onlyGainsOptionalKeys() bool {
	item := t.Item()
	kept := slices.DeleteFunc(t.To.Keys(), func(key string) bool {
		return !item.From.StoredField(key).Known() && item.To.Default(key) == nil
	})
	return slices.Equal(kept, t.From.Keys()) && !slices.ContainsFunc(kept, item.DefaultChanged)
}
