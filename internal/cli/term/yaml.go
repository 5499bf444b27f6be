package term

import "strings"

// longestSimpleKey is below the 1024 characters that YAML allows a key without "?".
const longestSimpleKey = 1000

// YAML returns unstructured data as a block in kubectl's layout, with sorted keys.
//
// The YAML libraries are not used because their output does not always read
// back: they leave the key "<<" bare, and mangle some block scalars.
func YAML(v any) []byte { return new(encoder).appendYAML(nil, v, 0) }

// appendYAML continues a line that is indented already.
func (e *encoder) appendYAML(b []byte, v any, indent int) []byte {
	b = e.spill(b)
	if !isBlock(v) {
		return appendLeaf(b, v, max(indent, 2))
	}
	if items, ok := v.([]any); ok {
		for i, item := range items {
			if i > 0 {
				b = appendSpaces(b, indent)
			}
			b = e.appendYAML(append(b, "- "...), item, indent+2)
		}
		return b
	}
	m, _ := v.(map[string]any)
	for i, key := range sortedKeys(m) {
		if i > 0 {
			b = appendSpaces(b, indent)
		}
		if text := Scalar(key); len(text) > longestSimpleKey {
			b = appendSpaces(append(b, "? "+text+"\n"...), indent)
		} else {
			b = append(b, text...)
		}
		b = e.appendField(append(b, ':'), m[key], indent)
	}
	return b
}

func (e *encoder) appendField(b []byte, v any, indent int) []byte {
	if !isBlock(v) {
		return appendLeaf(append(b, ' '), v, indent+2)
	}
	if _, isList := v.([]any); !isList {
		indent += 2
	}
	return e.appendYAML(appendSpaces(append(b, '\n'), indent), v, indent)
}

func isBlock(v any) bool {
	m, _ := v.(map[string]any)
	items, _ := v.([]any)
	return len(m) > 0 || len(items) > 0
}

func appendLeaf(b []byte, v any, indent int) []byte {
	text, _ := v.(string)
	header, lines := BlockScalar(text)
	if lines == nil {
		return append(append(b, Scalar(v)...), '\n')
	}
	b = append(b, header+"\n"...)
	for _, line := range lines {
		if line != "" {
			b = append(appendSpaces(b, indent), line...)
		}
		b = append(b, '\n')
	}
	return b
}

// BlockScalar returns the header ("|" or "|-") and the lines that write text as a
// YAML literal, or no lines if text has only one or needs escapes.
func BlockScalar(text string) (header string, lines []string) {
	if !strings.Contains(text, "\n") || text[0] == ' ' || text[0] == '\n' {
		return "", nil
	}
	body, endsLine := strings.CutSuffix(text, "\n")
	lines = strings.Split(body, "\n")
	for _, line := range lines {
		if !isPrintable(line) || strings.HasSuffix(line, " ") {
			return "", nil
		}
	}
	switch {
	case lines[len(lines)-1] == "":
		return "", nil
	case endsLine:
		return "|", lines
	}
	return "|-", lines
}

func appendSpaces(b []byte, n int) []byte {
	for range n {
		b = append(b, ' ')
	}
	return b
}
