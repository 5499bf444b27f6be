package term

import (
	"io"

	"k8s.io/apimachinery/pkg/runtime"
)

// Format is a format for programs.
type Format string

// The formats, as -o names them.
const (
	FormatJSON Format = "json"
	FormatYAML Format = "yaml"
)

// Write writes v: unstructured data, or a pointer to a struct with JSON tags.
func (f Format) Write(w io.Writer, v any) error {
	v, err := Unstructured(v)
	if err != nil {
		return err
	}
	e := &encoder{w: w}
	if f == FormatYAML {
		return e.finish(e.appendYAML(nil, v, 0))
	}
	return e.finish(append(e.appendJSON(nil, v, 0), '\n'))
}

// encoder passes its buffer on as it fills, since indentation makes the text of a
// deep value far larger than the value. The zero encoder keeps it all.
type encoder struct {
	w   io.Writer
	err error
}

func (e *encoder) spill(b []byte) []byte {
	if e.w == nil || len(b) < 64<<10 {
		return b
	}
	e.err = e.finish(b)
	return b[:0]
}

func (e *encoder) finish(b []byte) error {
	if e.err != nil {
		return e.err
	}
	_, err := e.w.Write(b)
	return err
}

// Unstructured returns v, of a type that Write takes, as unstructured data. Unlike
// a trip through encoding/json, this has no limit of depth.
func Unstructured(v any) (any, error) {
	switch v.(type) {
	case map[string]any, []any:
		return v, nil
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(v)
}

// Stream writes a list item by item, so that memory does not grow with it. A
// stream that is not closed is not a whole document, and cannot be taken for one.
type Stream struct {
	w      io.Writer
	format Format
	key    string
	// objects makes the list a Kubernetes List. Its first item waits in held,
	// since it may be the only one.
	objects bool
	held    any
	written int
}

// Objects returns a Stream that writes one object as it is, and none or several as a List.
func (f Format) Objects(w io.Writer) *Stream { return &Stream{w: w, format: f, objects: true} }

// Items returns a Stream that writes {"items": [...]}, however many there are.
func (f Format) Items(w io.Writer) *Stream { return f.List(w, "items") }

// List is Items under another key, which must be a plain word.
func (f Format) List(w io.Writer, key string) *Stream { return &Stream{w: w, format: f, key: key} }

// Add writes one item, of a type that Write takes.
func (s *Stream) Add(item any) error {
	item, err := Unstructured(item)
	if err != nil {
		return err
	}
	if s.objects && s.written == 0 && s.held == nil {
		s.held = item
		return nil
	}
	var b []byte
	e := &encoder{w: s.w}
	if s.held != nil {
		b, s.held = s.appendItem(e, b, s.held), nil
	}
	return e.finish(s.appendItem(e, b, item))
}

func (s *Stream) appendItem(e *encoder, b []byte, item any) []byte {
	index := s.written
	s.written++
	head, _ := s.frame()
	if index == 0 {
		b = append(b, head...)
	}
	if s.format == FormatYAML {
		return e.appendYAML(append(b, "- "...), item, 2)
	}
	return e.appendJSON(startMember(b, index, 4), item, 4)
}

func (s *Stream) frame() (head, tail string) {
	switch {
	case s.format == FormatYAML && s.objects:
		return "apiVersion: v1\nitems:\n", "kind: List\n"
	case s.format == FormatYAML:
		return s.key + ":\n", ""
	case s.objects:
		return "{\n  \"apiVersion\": \"v1\",\n  \"items\": [", "\n  ],\n  \"kind\": \"List\"\n}\n"
	}
	return "{\n  \"" + s.key + "\": [", "\n  ]\n}\n"
}

// Close ends the output.
func (s *Stream) Close() error {
	switch {
	case s.held != nil:
		return s.format.Write(s.w, s.held)
	case s.written == 0 && s.objects:
		return s.format.Write(s.w, map[string]any{"apiVersion": "v1", "items": []any{}, "kind": "List"})
	case s.written == 0:
		return s.format.Write(s.w, map[string]any{s.key: []any{}})
	}
	_, tail := s.frame()
	_, err := io.WriteString(s.w, tail)
	return err
}
