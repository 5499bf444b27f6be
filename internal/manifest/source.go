package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/value"
)

// Position is a place in a file. Line and Column count from 1; 0 is unknown.
type Position struct {
	File         string
	Line, Column int
}

// String returns "file:line:column", without the parts that are unknown.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// after returns where text ends if it starts at p.
func (p Position) after(text []byte) Position {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		p.Line, p.Column, text = p.Line+bytes.Count(text, []byte("\n")), 1, text[last+1:]
	}
	p.Column += utf8.RuneCount(text)
	return p
}

// Error is a fault at a place in the input.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string {
	if e.Position.File == "" {
		return e.Err.Error()
	}
	return e.Position.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func errorAt(p Position, format string, args ...any) error {
	return &Error{Position: p, Err: fmt.Errorf(format, args...)}
}

// Source tells where a value and its parts were written. The zero Source, that
// of an object from a cluster, knows no positions. It is safe for concurrent use.
type Source struct {
	file string
	// linesBefore is added to the lines of tree.
	linesBefore int
	// tree parses the text again when a position is first wanted: syntax trees
	// are several times the size of the data, and most are never asked for.
	tree    func() *yaml.Node
	locator *locator
	// items stands in for the part of tree under "items" in a List that was
	// parsed in pieces.
	items []Source
}

// File returns the name of the file. Unlike a position, it costs no second parse.
func (s Source) File() string { return s.file }

// Position returns where the value starts.
func (s Source) Position() Position { return s.Locate(nil) }

// Locate returns where path is written: a field's name or the start of a list
// item. For a path that is not there it returns the nearest parent that is.
func (s Source) Locate(path fieldpath.Path) Position { return s.LocateAll(path)[0] }

// LocateAll is Locate for a path whose last element may name several list
// items, as a duplicate key does. It returns at least one position.
func (s Source) LocateAll(path fieldpath.Path) []Position {
	if s.tree == nil {
		return []Position{{File: s.file}}
	}
	if item, ok := s.piece(path); ok {
		return item.LocateAll(path[2:])
	}
	var positions []Position
	for _, p := range s.locator.descend(s.tree(), path) {
		positions = append(positions, s.at(p.start))
	}
	return positions
}

// At returns the Source of the value at path.
func (s Source) At(path fieldpath.Path) Source {
	if s.tree == nil {
		return s
	}
	if item, ok := s.piece(path); ok {
		return item.At(path[2:])
	}
	inner := s
	inner.items, inner.tree = nil, sync.OnceValue(func() *yaml.Node { return s.locator.descend(s.tree(), path)[0].value })
	return inner
}

// Errorf returns an *Error at the position of path.
func (s Source) Errorf(path fieldpath.Path, format string, args ...any) error {
	return errorAt(s.Locate(path), format, args...)
}

func (s Source) at(n *yaml.Node) Position {
	return Position{File: s.file, Line: s.linesBefore + n.Line, Column: n.Column}
}

func (s Source) piece(path fieldpath.Path) (Source, bool) {
	if len(path) < 2 || path[0].FieldName == nil || *path[0].FieldName != "items" ||
		path[1].Index == nil || *path[1].Index < 0 || *path[1].Index >= len(s.items) {
		return Source{}, false
	}
	return s.items[*path[1].Index], true
}

// place is a value and the node at which its entry starts.
type place struct{ start, value *yaml.Node }

func (l *locator) descend(root *yaml.Node, path fieldpath.Path) []place {
	places := []place{{root, root}}
	for _, pe := range path {
		var next []place
		for _, p := range places {
			next = append(next, l.children(p.value, pe)...)
		}
		if len(next) == 0 {
			break
		}
		places = next
	}
	return places
}

func (l *locator) children(n *yaml.Node, pe fieldpath.PathElement) []place {
	n = resolveAlias(n)
	if pe.FieldName != nil {
		if p, ok := l.field(n, *pe.FieldName); ok {
			return []place{p}
		}
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return nil
	}
	if pe.Index != nil {
		if i := *pe.Index; i >= 0 && i < len(n.Content) {
			return []place{{n.Content[i], n.Content[i]}}
		}
		return nil
	}
	var found []place
	for _, item := range n.Content {
		if pe.Value != nil && holds(item, *pe.Value) || pe.Key != nil && l.hasKey(item, *pe.Key) {
			found = append(found, place{item, item})
		}
	}
	return found
}

// locator finds paths in one syntax tree. It keeps the entries of each wide map
// that it meets, or placing a fault in every one of them would take quadratic time.
type locator struct{ wide sync.Map }

const wideMap = 32

func (l *locator) field(n *yaml.Node, name string) (place, bool) {
	n = resolveAlias(n)
	known, _ := l.wide.Load(n)
	entries, cached := known.(map[string]place)
	if !cached {
		entries = map[string]place{}
		addEntries(entries, n)
		if len(entries) >= wideMap {
			l.wide.Store(n, entries)
		}
	}
	p, ok := entries[name]
	return p, ok
}

// addEntries follows the converter: of two entries, the later gives the value.
func addEntries(entries map[string]place, n *yaml.Node) {
	if n = resolveAlias(n); n.Kind != yaml.MappingNode {
		return
	}
	for i := 0; i < len(n.Content); i += 2 {
		key, val := n.Content[i], n.Content[i+1]
		if isMergeKey(key) {
			for _, merged := range slices.Backward(mergedMaps(val)) {
				addEntries(entries, merged)
			}
		} else if name, err := keyText(key); err == nil {
			entries[name] = place{key, val}
		}
	}
}

// hasKey lets an absent field match, since the key may hold its default.
func (l *locator) hasKey(item *yaml.Node, key value.FieldList) bool {
	return !slices.ContainsFunc(key, func(f value.Field) bool {
		p, ok := l.field(item, f.Name)
		return ok && !holds(p.value, f.Value)
	})
}

func holds(n *yaml.Node, want value.Value) bool {
	n = resolveAlias(n)
	if n.Kind != yaml.ScalarNode {
		return false
	}
	v, err := scalar(n)
	return err == nil && value.Equals(value.NewValueInterface(v), want)
}
