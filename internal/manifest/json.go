package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// jsonSyntaxError is certain if the text cannot have been meant as YAML.
type jsonSyntaxError struct {
	message string
	certain bool
}

func (e *jsonSyntaxError) Error() string { return e.message }

// jsonStart finds a "{" or "[" that only comments and a "---" come before.
func jsonStart(text []byte) (offset int, found bool) {
	for line := range bytes.Lines(text) {
		content := line
		if isDocumentStart(line) {
			content = line[len("---"):]
		}
		content = bytes.TrimLeft(content, " \t\r\n")
		if len(content) > 0 && content[0] != '#' {
			return offset + len(line) - len(content), content[0] == '{' || content[0] == '['
		}
		offset += len(line)
	}
	return 0, false
}

// parseJSON reads the values from start on.
func parseJSON(s segment, start int) ([]*Document, error) {
	at, passed := s.offset(start), start
	// One value is the rule, and needs no pass to find its end.
	if document, err := parseJSONValue(s.text[start:], at); err == nil {
		return []*Document{document}, nil
	}
	var documents []*Document
	decoder := json.NewDecoder(bytes.NewReader(s.text[start:]))
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, jsonError(s, start, err)
		}
		end := start + int(decoder.InputOffset())
		at, passed = at.after(s.text[passed:end-len(raw)]), end-len(raw)
		document, err := parseJSONValue(s.text[passed:end], at)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

func parseJSONValue(text []byte, at Position) (*Document, error) {
	document := &Document{Source: Source{
		file:    at.File,
		locator: &locator{},
		tree:    sync.OnceValue(func() *yaml.Node { return jsonTree(text, at) }),
	}}
	repeated, err := kjson.UnmarshalStrict(text, &document.Value, kjson.DisallowDuplicateFields)
	if err != nil {
		return nil, errorAt(at, "a number in this document is out of range")
	}
	if len(repeated) > 0 {
		// The converter knows the lines of both keys.
		c := converter{source: document.Source}
		if _, err := c.convert(document.tree(), 0); err != nil {
			return nil, err
		}
		return nil, &Error{Position: at, Err: repeated[0]}
	}
	return document, nil
}

func jsonError(s segment, start int, err error) error {
	certain := bytes.HasPrefix(bytes.TrimLeft(s.text[start:], "{[ \t\r\n"), []byte(`"`))
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) {
		end := len(bytes.TrimRight(s.text, " \t\r\n"))
		return &Error{Position: s.offset(end), Err: &jsonSyntaxError{"the JSON ends too soon; is the file truncated?", certain}}
	}
	position := s.offset(start + int(syntax.Offset) - 1)
	if strings.Contains(syntax.Error(), "exceeded max depth") {
		return &Error{Position: position, Err: errTooDeep}
	}
	return &Error{Position: position, Err: &jsonSyntaxError{fmt.Sprint("invalid JSON: ", syntax), certain}}
}

// jsonTree gives valid JSON the syntax tree of YAML, whose parser refuses some
// JSON: tabs, long keys, surrogate pairs and "\/".
func jsonTree(text []byte, at Position) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	open := []*yaml.Node{{}}
	for seen := 0; ; {
		next := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))
		at, seen = at.after(text[seen:next]), next
		token, err := decoder.Token()
		if err != nil {
			return open[0].Content[0]
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		n := jsonNode(token)
		n.Line, n.Column = at.Line, at.Column
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
}

func jsonNode(token json.Token) *yaml.Node {
	switch token := token.(type) {
	case json.Delim:
		if token == '{' {
			return &yaml.Node{Kind: yaml.MappingNode}
		}
		return &yaml.Node{Kind: yaml.SequenceNode}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: token}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}
	n.Tag = n.ShortTag()
	return n
}
