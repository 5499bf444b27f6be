package term

import (
	"fmt"
	"strconv"
	"unicode/utf16"
)

// JSON returns unstructured data as indented JSON with sorted keys. Unlike
// encoding/json it escapes every character that a terminal acts on, and has no
// limit of depth for an object's managedFields to pass.
func JSON(v any) []byte { return append(new(encoder).appendJSON(nil, v, 0), '\n') }

func (e *encoder) appendJSON(b []byte, v any, indent int) []byte {
	b = e.spill(b)
	switch v := v.(type) {
	case string:
		return appendJSONString(b, v)
	case []any:
		b = append(b, '[')
		for i, item := range v {
			b = e.appendJSON(startMember(b, i, indent+2), item, indent+2)
		}
		return endMembers(e.spill(b), len(v), indent, ']')
	case map[string]any:
		b = append(b, '{')
		for i, key := range sortedKeys(v) {
			b = appendJSONString(startMember(b, i, indent+2), key)
			b = e.appendJSON(append(b, ": "...), v[key], indent+2)
		}
		return endMembers(e.spill(b), len(v), indent, '}')
	}
	return appendLiteral(b, v)
}

func startMember(b []byte, index, indent int) []byte {
	if index > 0 {
		b = append(b, ',')
	}
	return appendSpaces(append(b, '\n'), indent)
}

func endMembers(b []byte, count, indent int, bracket byte) []byte {
	if count > 0 {
		b = appendSpaces(append(b, '\n'), indent)
	}
	return append(b, bracket)
}

func appendJSONString(b []byte, s string) []byte {
	b = append(b, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r >= ' ' && r <= '~':
			b = append(b, byte(r))
		case r == '\n':
			b = append(b, `\n`...)
		case r == '\t':
			b = append(b, `\t`...)
		case strconv.IsPrint(r):
			b = append(b, string(r)...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				b = fmt.Appendf(b, `\u%04x`, unit)
			}
		}
	}
	return append(b, '"')
}
