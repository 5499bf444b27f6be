package workload

import (
	"fmt"
	"maps"
	"math/rand/v2"
)

// ScaleSchema has one type, "root", with a field for each shape.
const ScaleSchema = `types:
- name: root
  map:
    fields:
    - name: list
      type:
        list:
          elementRelationship: associative
          keys: [name, zone]
          elementType:
            map:
              fields:
              - {name: name, type: {scalar: string}}
              - {name: zone, type: {scalar: string}}
              - {name: weight, type: {scalar: numeric}}
    - name: set
      type: {list: {elementRelationship: associative, elementType: {scalar: string}}}
    - name: map
      type: {map: {elementType: {scalar: numeric}}}
    - name: nesting
      type: {namedType: level}
- name: level
  map:
    fields:
    - {name: weight, type: {scalar: numeric}}
    - {name: next, type: {namedType: level}}
`

// Shape is a way for an input to grow.
type Shape struct {
	Name  string
	Sizes []int
	// build makes the shape's field from element numbers. Its second edition
	// changes the weight of every tenth element.
	build func(ids []int, edition int) any
}

// The shapes that grow within one manager's object.
var (
	KeyedList = Shape{"list", []int{1_000, 10_000, 100_000}, keyedList}
	Set       = Shape{"set", []int{1_000, 10_000, 100_000}, set}
	Map       = Shape{"map", []int{1_000, 10_000, 100_000}, table}
	Nesting   = Shape{"nesting", []int{100, 1_000, 9_000}, nesting}

	Shapes = []Shape{KeyedList, Set, Map, Nesting}
)

// ManagerCounts are the sizes of the series in which managers grow in number.
var ManagerCounts = []int{1, 10, 100}

// Object returns the shape with size elements, in scattered order.
func (s Shape) Object(size int) map[string]any {
	return map[string]any{s.Name: s.build(Scattered(0, size), 0)}
}

// Story returns a workload on the shape. Its change drops a tenth of the
// elements, adds a tenth, alters a tenth and puts them all in another order.
func (s Shape) Story(workload string, size int) Story {
	changed := map[string]any{s.Name: s.build(Scattered(size/10, size), 1)}
	update := Write{Manager: "controller", Edit: func(object map[string]any) { maps.Copy(object, Fresh(changed)) }}
	return story(workload, nil, s.Object(size), changed, update)
}

// ManagersStory returns a workload on one keyed list, of which each of count
// managers applies twenty items.
func ManagersStory(workload string, count int) Story {
	const each = 20
	items := func(first, edition int) map[string]any {
		return map[string]any{"list": keyedList(Scattered(first, each), edition)}
	}
	var others []Write
	for i := range count - 1 {
		others = append(others, Write{Manager: fmt.Sprint("manager-", i), Manifest: items(i*each, 0)})
	}
	own := (count - 1) * each
	update := Write{Manager: "gitops", Edit: func(object map[string]any) {
		object["list"].([]any)[0].(map[string]any)["weight"] = int64(-1)
	}}
	return story(workload, others, items(own, 0), items(own+each/10, 1), update)
}

// Scattered returns count numbers from first on, in a fixed random order.
func Scattered(first, count int) []int {
	ids := rand.New(rand.NewPCG(uint64(first), uint64(count))).Perm(count)
	for i := range ids {
		ids[i] += first
	}
	return ids
}

func name(id int) string { return fmt.Sprintf("item-%06d", id) }

func weight(id, edition int) int64 {
	if id%10 == 0 {
		return int64(id + edition)
	}
	return int64(id)
}

// keyedList makes pairs of items that share a name; only one has the optional key.
func keyedList(ids []int, edition int) any {
	items := make([]any, len(ids))
	for i, id := range ids {
		item := map[string]any{"name": name(id / 2), "weight": weight(id, edition)}
		if id%2 == 1 {
			item["zone"] = "north"
		}
		items[i] = item
	}
	return items
}

func set(ids []int, _ int) any {
	items := make([]any, len(ids))
	for i, id := range ids {
		items[i] = name(id)
	}
	return items
}

func table(ids []int, edition int) any {
	entries := make(map[string]any, len(ids))
	for _, id := range ids {
		entries[name(id)] = weight(id, edition)
	}
	return entries
}

// nesting makes a chain as deep as ids is long. Levels cannot move, so its
// second edition drops the weight of every tenth level as well.
func nesting(ids []int, edition int) any {
	var next map[string]any
	for depth := len(ids) - 1; depth >= 0; depth-- {
		level := map[string]any{"weight": weight(depth, edition)}
		if edition > 0 && depth%10 == 5 {
			delete(level, "weight")
		}
		if next != nil {
			level["next"] = next
		}
		next = level
	}
	return next
}
