package fieldpath

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fieldmerge/fieldmerge/value"
)

// FormatPath prints a path as [Path.String] does, except where that text would
// be ambiguous or unprintable, so that [ParsePath] gives an equal path back:
//
//	.labels."app.kubernetes.io/name"   a name that needs it is quoted
//	.items[id={a=1,b="x"}]             a map value has braces and commas
//	.items[{b=1,a=2}]                  so has a key that is empty or not sorted
//
// An element with nothing set, or an invalid value, has no text that parses.
func FormatPath(p Path) string {
	text := make([]byte, 0, 128)
	for _, element := range p {
		text = appendElementText(text, element)
	}
	return string(text)
}

// The bytes that give structure to the text around a field name and around the
// name of a key field. A name that holds one is quoted.
const (
	fieldNamePunctuation = `.[]"`
	keyNamePunctuation   = `=,[]{}"`
)

func appendElementText(text []byte, e PathElement) []byte {
	switch {
	case e.FieldName != nil:
		return appendNameText(append(text, '.'), *e.FieldName, fieldNamePunctuation)
	case e.Key != nil:
		return append(appendKeyText(append(text, '['), *e.Key), ']')
	case e.Value != nil:
		return append(appendValueText(append(text, "[="...), *e.Value), ']')
	default:
		return append(text, e.String()...)
	}
}

func appendKeyText(text []byte, key value.FieldList) []byte {
	// ParsePath sorts a plain key, since that is how sets hold them.
	if len(key) > 0 && slices.IsSortedFunc(key, compareKeyFieldNames) {
		return appendFieldsText(text, key)
	}
	return append(appendFieldsText(append(text, '{'), key), '}')
}

func compareKeyFieldNames(a, b value.Field) int { return strings.Compare(a.Name, b.Name) }

func appendFieldsText(text []byte, fields value.FieldList) []byte {
	for i, field := range fields {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(appendNameText(text, field.Name, keyNamePunctuation), '=')
		text = appendValueText(text, field.Value)
	}
	return text
}

func appendValueText(text []byte, v value.Value) []byte {
	switch {
	case v.IsList():
		list := v.AsList()
		text = append(text, '[')
		for i := range list.Length() {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendValueText(text, list.At(i))
		}
		return append(text, ']')
	case v.IsMap():
		m := v.AsMap()
		var fields value.FieldList
		m.Iterate(func(name string, _ value.Value) bool {
			entry, _ := m.Get(name) // unlike the callback's value, this one may be kept
			fields = append(fields, value.Field{Name: name, Value: entry})
			return true
		})
		fields.Sort()
		return append(appendFieldsText(append(text, '{'), fields), '}')
	default:
		return append(text, value.ToString(v)...)
	}
}

func appendNameText(text []byte, name, punctuation string) []byte {
	if nameNeedsQuotes(name, punctuation) {
		return strconv.AppendQuote(text, name)
	}
	return append(text, name...)
}

func nameNeedsQuotes(name, punctuation string) bool {
	return name == "" || name == wildcardText ||
		name[0] == ' ' || name[len(name)-1] == ' ' ||
		strings.ContainsAny(name, punctuation) ||
		!utf8.ValidString(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) })
}
