package shape

import (
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/schema"
)

// A Key is a key field of a list's items.
type Key struct {
	Name    string
	Default datum.Node // None if the key is optional
	// Start and End are where the field stands in the list's Defaults.
	Start, End int
}

// encodedDefaults has the encoded default of each key field. Many lists may have
// the same items, and one default may be most of a schema.
type encodedDefaults map[itemField]*packed.Defaults

type itemField struct {
	item *schema.Map
	name string
}

func (t *Type) setKeys(names []string, encoded encodedDefaults) {
	var text []byte
	t.Keys = make([]Key, len(names))
	for i, name := range slices.Sorted(slices.Values(names)) {
		key := Key{Name: name, Default: datum.None(), Start: len(text)}
		if item := t.Item.Atom.Map; item != nil {
			if field, _ := item.FindField(name); field.Default != nil {
				key.Default = datum.Of(field.Default)
				own := encoded[itemField{item, name}]
				if own == nil {
					own = packed.NewDefaults(string(packed.AppendKeyField(nil, name, key.Default)))
					encoded[itemField{item, name}] = own
				}
				text = own.Append(text, 0, own.Len())
			}
		}
		key.End = len(text)
		t.Keys[i] = key
	}
	t.Defaults = packed.NewDefaults(string(text))
}

// KeyedBy returns the type of an associative list with the items of t and these keys.
func (t *Type) KeyedBy(names []string) *Type {
	list := *t
	list.Atom = schema.Atom{List: &schema.List{ElementRelationship: schema.Associative, Keys: names}}
	list.Associative = true
	list.setKeys(names, encodedDefaults{})
	return &list
}

// KeysIn returns the keys, in order, or at least those that an item has. The work
// is bounded by the item, however many keys there are.
func (t *Type) KeysIn(item datum.Node) []Key {
	const few = 8
	if len(t.Keys) <= few {
		return t.Keys
	}
	return t.presentKeys(item)
}

func (t *Type) presentKeys(item datum.Node) (present []Key) {
	if t.Item.Atom.Map == nil || item.Size() >= len(t.Keys) {
		return t.Keys
	}
	for _, field := range item.AppendSorted(nil) {
		present = append(present, KeysNamed(t.Keys, field.Name)...)
	}
	return present
}

// KeysNamed returns those of some sorted keys that have this name. A sound schema has one at most.
func KeysNamed(keys []Key, name string) []Key {
	start, _ := slices.BinarySearchFunc(keys, name, func(key Key, name string) int { return strings.Compare(key.Name, name) })
	end := start
	for end < len(keys) && keys[end].Name == name {
		end++
	}
	return keys[start:end]
}
