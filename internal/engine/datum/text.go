package datum

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
)

// AppendText appends n as paths and conflict messages print it.
func AppendText(dst []byte, n Node) []byte {
	return new(depthGuard).appendText(dst, n)
}

func (g *depthGuard) appendText(dst []byte, n Node) []byte {
	defer g.leave()
	if !g.enter() {
		return append(dst, "..."...)
	}
	switch n.Kind() {
	case Null:
		return append(dst, "null"...)
	case Bool:
		return strconv.AppendBool(dst, n.Bool())
	case Int:
		return strconv.AppendInt(dst, n.Int(), 10)
	case Float:
		return fmt.Append(dst, n.Float())
	case String:
		return strconv.AppendQuote(dst, n.Text())
	case List:
		dst = append(dst, '[')
		for i := range n.Len() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = g.appendText(dst, n.At(i))
		}
		return append(dst, ']')
	case Map:
		for _, field := range n.AppendSorted(nil) {
			dst = g.appendText(append(append(dst, field.Name...), '='), field.Value)
		}
		return dst
	}
	return append(dst, "{{undefined}}"...)
}

// Describe names a value in an error message: its kind, and the value itself
// if it is a scalar.
func Describe(n Node) string {
	switch n.Kind() {
	case Int, Float:
		return string(AppendText([]byte("number "), n))
	case Bool:
		return string(AppendText([]byte("boolean "), n))
	case String:
		if text := n.Text(); len(text) > 80 {
			return fmt.Sprintf("string %.60q...", text)
		}
		return string(AppendText([]byte("string "), n))
	case List:
		return fmt.Sprintf("list of length %d", n.Len())
	case Map:
		return fmt.Sprintf("map of size %d", n.Size())
	case Invalid:
		return fmt.Sprintf("unsupported Go type %T", n.raw)
	}
	return "null"
}

// AppendJSON appends n as compact JSON with sorted names.
func AppendJSON(dst []byte, n Node, sp jsonwire.Spelling) ([]byte, error) {
	return appendJSON(dst, n, sp, 0)
}

// standardSpelling is that of encoding/json, except for invalid UTF-8, whose form
// there depends on the version of Go.
var standardSpelling = jsonwire.Spelling{EscapesHTML: true, ShortEscapes: true, ShortExponents: true}

// Marshal returns what encoding/json writes for data, and for unstructured maps
// several times faster. Servers send every FieldsV1 through it.
func Marshal(data any) ([]byte, error) {
	if _, ok := data.(map[string]any); ok {
		buffer := marshalBuffers.Get().(*marshalBuffer)
		defer buffer.release()
		var err error
		buffer.text, err = AppendJSON(buffer.text[:0], Of(data), standardSpelling)
		if err == nil && !bytes.Contains(buffer.text, []byte(`\ufffd`)) {
			return bytes.Clone(buffer.text), nil
		}
	}
	return json.Marshal(data)
}

type marshalBuffer struct {
	text  []byte
	usage scratch.Usage
}

var marshalBuffers = sync.Pool{New: func() any { return new(marshalBuffer) }}

func (b *marshalBuffer) release() {
	if b.usage.Keep(len(b.text), cap(b.text)) {
		marshalBuffers.Put(b)
	}
}

func appendJSON(dst []byte, n Node, sp jsonwire.Spelling, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return dst, ErrTooDeep
	}
	if fields, _ := n.GoMap(); fields != nil && len(fields) == 0 {
		return append(dst, "{}"...), nil // most of FieldsV1
	} else if fields != nil && len(fields) <= SmallMap {
		return appendSmallGoMap(dst, fields, sp, depth)
	}
	switch n = n.Parsed(); n.Kind() {
	case Null, Bool, Int:
		return AppendText(dst, n), nil
	case Float:
		return sp.AppendFloat(dst, n.Float(), n.FloatWidth())
	case String:
		return sp.AppendString(dst, n.Text()), nil
	case List, Map:
		if !sp.NilIsEmpty && n.isNilContainer() {
			return append(dst, "null"...), nil
		}
		return appendJSONContainer(dst, n, sp, depth)
	}
	if err := n.Err(); err != nil {
		return dst, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(sp.EscapesHTML)
	err := encoder.Encode(n.raw)
	return append(dst, bytes.TrimSuffix(text.Bytes(), []byte("\n"))...), err
}

func appendSmallGoMap(dst []byte, fields map[string]any, sp jsonwire.Spelling, depth int) (_ []byte, err error) {
	sorted, separator := SortSmallMap(fields), byte('{')
	for i := 0; i < len(fields) && err == nil; i++ {
		dst = append(sp.AppendString(append(dst, separator), sorted[i].Name), ':')
		dst, err = appendJSON(dst, Of(sorted[i].Data), sp, depth+1)
		separator = ','
	}
	return append(dst, '}'), err
}

// isNilContainer reports whether n is a nil Go map or slice in unstructured
// data: empty to the engine, but null to encoding/json.
func (n Node) isNilContainer() bool {
	kind := n.Kind()
	return n.plan == nil && (kind == List || kind == Map) && reflect.ValueOf(n.raw).IsNil()
}

func appendJSONContainer(dst []byte, n Node, sp jsonwire.Spelling, depth int) (_ []byte, err error) {
	if n.Kind() == List {
		dst = append(dst, '[')
		for i := 0; i < n.Len() && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = appendJSON(dst, n.At(i), sp, depth+1)
		}
		return append(dst, ']'), err
	}
	dst = append(dst, '{')
	var room [SmallMap]Field
	for i, field := range n.AppendSorted(room[:0]) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(sp.AppendString(dst, field.Name), ':')
		if dst, err = appendJSON(dst, field.Value, sp, depth+1); err != nil {
			break
		}
	}
	return append(dst, '}'), err
}

// CheckDepth fails if n is nested too deeply to be walked, as a cycle is.
func CheckDepth(n Node) error {
	if !fitsDepth(n, MaxDepth) {
		return ErrTooDeep
	}
	return nil
}

func fitsDepth(n Node, levels int) bool {
	if levels < 0 {
		return false
	}
	for i := range n.Len() {
		if !fitsDepth(n.At(i), levels-1) {
			return false
		}
	}
	for _, child := range n.Fields {
		if !fitsDepth(child, levels-1) {
			return false
		}
	}
	return true
}
