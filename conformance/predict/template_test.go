package predict

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// draw makes a value from a part of testdata/templates.yaml, which explains the notation.
func (d dice) draw(template any, name string) any {
	switch template := template.(type) {
	case string:
		return strings.ReplaceAll(template, "NAME", name)
	case []any:
		items := make([]any, len(template))
		for i := range items {
			items[i] = d.draw(template[i], name)
		}
		return items
	case node:
		if choices := object.List(template, "$pick"); choices != nil {
			return d.draw(pick(d, choices...), name)
		}
		drawn := node{}
		for _, key := range slices.Sorted(maps.Keys(template)) {
			field, optional := strings.CutSuffix(key, "~")
			if strings.HasPrefix(key, "$any") {
				maps.Copy(drawn, d.draw(pick(d, object.List(template, key)...), name).(node))
			} else if !optional || d.oneIn(2) {
				drawn[field] = d.draw(template[key], name)
			}
		}
		return drawn
	}
	return template
}

// A spot is a field somewhere in an object. other is the map at the same place of another object.
type spot struct {
	parent, other node
	name          string
}

// spotsIn leaves out what names the object, and what no rule is about.
func spotsIn(v, other any, depth int) (spots []spot) {
	switch v := v.(type) {
	case []any:
		others, _ := other.([]any)
		for i, item := range v {
			var partner any
			if i < len(others) {
				partner = others[i]
			}
			spots = append(spots, spotsIn(item, partner, depth+1)...)
		}
	case node:
		others, _ := other.(node)
		names := slices.Concat(slices.Collect(maps.Keys(v)), slices.Collect(maps.Keys(others)))
		for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
			isEnvelope := depth == 0 && object.IsEnvelope(name)
			if depth == 1 && object.IsSystemMetadata(name) || name == "openAPIV3Schema" {
				continue
			}
			if !isEnvelope {
				spots = append(spots, spot{v, others, name})
			}
			spots = append(spots, spotsIn(v[name], others[name], depth+1)...)
		}
	}
	return spots
}

// edit drops one field of obj, empties one, or switches one to what it is in other.
func (d dice) edit(obj, other node) {
	spots := spotsIn(obj, other, 0)
	if len(spots) == 0 {
		return
	}
	at := pick(d, spots...)
	switch way, old := d.IntN(10), at.parent[at.name]; {
	case way < 2 && old != nil:
		delete(at.parent, at.name)
	case way < 4 && old != nil:
		at.parent[at.name] = pick(d, nil, emptyLike(old))
	case at.other[at.name] != nil:
		at.parent[at.name] = object.Clone(at.other[at.name])
	default:
		delete(at.parent, at.name)
	}
}

func emptyLike(v any) any {
	switch v.(type) {
	case node:
		return node{}
	case []any:
		return []any{}
	case string:
		return ""
	case bool:
		return false
	}
	return int64(0)
}

// thin drops about half of the fields of obj, as in the manifest of one who manages a part.
func (d dice) thin(obj node) {
	for _, at := range spotsIn(obj, nil, 0) {
		if !slices.Contains([]string{"spec", "template", "containers", "name", "port", "containerPort", "uid", "mountPath"}, at.name) && d.oneIn(2) {
			delete(at.parent, at.name)
		}
	}
}
