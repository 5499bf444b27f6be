package manifest

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// listHead is a JSON List or array, up to the "[" before its items.
type listHead struct {
	start Position
	// fields are those before the items. An array has none.
	fields map[string]any
	// depth is the number of maps and lists around an item.
	depth int
	// size is the offset in the segment's text of what follows the "[".
	size int
}

// streamItems takes the items out of a JSON List, and yields each as a segment.
// The List's text begins in s and goes on in more.
//
// It returns s with all that it has read and not yielded. With what is left in
// more, that is the same List with only its last item. Where the text stops being
// JSON, streaming stops too, and leaves the fault for the parser to explain.
func streamItems(s segment, more io.Reader, yield func(segment, error) bool) (rest segment, wanted bool) {
	head := findListHead(s)
	if head == nil {
		return s, true
	}
	bracket := head.size - len("[")
	var unyielded bytes.Buffer
	unyielded.Write(s.text[bracket:])
	decoder := json.NewDecoder(io.MultiReader(bytes.NewReader(s.text[bracket:]), io.TeeReader(more, &unyielded)))
	_, _ = decoder.Token() // It is the bracket.

	item, passed := segment{origin: origin{start: s.offset(bracket)}, itemOf: head}, int64(0)
	for decoder.More() {
		var next json.RawMessage
		if decoder.Decode(&next) != nil {
			break
		}
		if item.text != nil && !yield(item, nil) {
			return segment{}, false
		}
		start := decoder.InputOffset() - int64(len(next))
		item.start, item.text = item.start.after(unyielded.Next(int(start-passed))), next
		passed = start
	}
	s.resume, s.resumeLine = item.start, textStart.after(s.text[:head.size]).Line+1
	s.text = slices.Concat(s.text[:head.size], []byte("\n"), unyielded.Bytes())
	return s, true
}

// findListHead returns nil unless the text begins like a List whose first item
// can be used before the rest is known.
func findListHead(s segment) *listHead {
	start, isJSON := jsonStart(s.text)
	if !isJSON {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(s.text[start:]))
	head := &listHead{start: s.offset(start), size: start + len("["), depth: 1}
	if opening, _ := decoder.Token(); opening == json.Delim('{') {
		if !skipToItems(decoder) {
			return nil
		}
		head.size, head.depth = start+int(decoder.InputOffset()), 2
		v, err := decodeJSON(slices.Concat(s.text[start:head.size], []byte("]}")), 0)
		head.fields, _ = v.(map[string]any)
		if err != nil || head.fields["kind"] != nil && !isList(head.fields) {
			return nil
		}
	}
	var first map[string]any
	if decoder.Decode(&first) != nil || !head.knowsTypeOf(first) {
		return nil
	}
	return head
}

// skipToItems reads the fields of an object up to `"items": [`.
func skipToItems(decoder *json.Decoder) bool {
	for {
		name, err := decoder.Token()
		if name == "items" {
			opening, _ := decoder.Token()
			return opening == json.Delim('[')
		}
		if err != nil || name == json.Delim('}') || decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}

// knowsTypeOf reports whether an item needs no field that may follow the items.
func (h *listHead) knowsTypeOf(item map[string]any) bool {
	if h.fields["kind"] != nil {
		return item["apiVersion"] != nil || h.fields["apiVersion"] != nil
	}
	return item["apiVersion"] != nil && item["kind"] != nil
}

func parseItem(s segment) (parsed, error) {
	source := jsonSource(s.origin, s.text, textStart)
	v, err := decodeJSON(s.text, s.itemOf.depth)
	if err != nil {
		return parsed{}, refusal(source, s.itemOf.depth, s.itemOf.start)
	}
	return parsed{documents: []*Document{{Source: source, Value: v, itemOf: s.itemOf}}, size: len(s.text)}, nil
}

// streamedList turns the items that streamItems has yielded into objects.
type streamedList struct {
	// open is set from the first item until the rest of the List has come.
	open bool
	// waiting holds all items from the first whose type only the rest can tell.
	waiting []*Document
}

// unpack takes each item, and then the rest of the List.
func (l *streamedList) unpack(d *Document, yield func(*Object, error) bool) bool {
	content, isMap := d.Value.(map[string]any)
	if l.open = d.itemOf != nil; l.open {
		if len(l.waiting) == 0 && d.itemOf.knowsTypeOf(content) {
			return unpack(d, d.itemOf.fields, yield)
		}
		l.waiting = append(l.waiting, d)
		return true
	}
	waiting := l.waiting
	l.waiting = nil
	switch {
	case !isMap || isList(content):
		for _, item := range waiting {
			if !unpack(item, content, yield) {
				return false
			}
		}
	case checkEnvelope(&Object{Source: d.Source, Content: content}, content) == nil:
		yield(nil, d.Errorf(object.Path("kind"), "a document of more than %s with objects in its items is read as a List, but this is a %s; "+
			"write its kind and its name before the items", sizeText(streamFrom), object.Kind(content)))
		return false
	}
	return unpack(d, nil, yield)
}
