package merge_test

import (
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/fixture"
	"github.com/fieldmerge/fieldmerge/internal/fixture/engine"
)

// Restoring D's item without its key leaves a null item, which cannot be converted,
// so only the orders that end at v4 succeed. The reference takes one by chance, and
// therefore this is no scenario file.
func TestPruningPrefersAnOrderOfVersionsThatSucceeds(t *testing.T) {
	scenario := must(fixture.Parse("orders", []byte(`
format: 1
schema:
  types:
  - {name: old, map: {fields: [{name: items, type: {namedType: items}}, {name: note, type: {scalar: string}}]}}
  - {name: new, map: {fields: [{name: items, type: {namedType: items}}, {name: remark, type: {scalar: string}}]}}
  - {name: items, list: {elementRelationship: associative, keys: [key], elementType: {namedType: item}}}
  - {name: item, map: {fields: [{name: key, default: q, type: {scalar: string}}]}}
  versions: {v1: {}, v2: {type: new, rename: {note: remark}}, v3: {}, v4: {}}
steps:
- {manager: C, version: v2, update: {remark: a}}
- {manager: D, version: v4, apply: {items: [{}]}}
- {manager: A, version: v1, apply: {items: [{key: q}]}}
- {manager: A, version: v3, apply: {}, expect: {object: {items: null, note: a}}}
`)))
	if err := scenario.Run(engine.New); err != nil {
		t.Error(err)
	}
}
