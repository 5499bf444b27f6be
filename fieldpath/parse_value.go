package fieldpath

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fieldmerge/fieldmerge/value"
)

// maxTextDepth bounds the nesting of values in a path's text, and so the stack.
const maxTextDepth = 10000

// fields reads one or more NAME=VALUE pairs, separated by commas.
func (p *textParser) fields() (value.FieldList, error) {
	var fields value.FieldList
	for {
		name, err := p.name()
		if err != nil {
			return nil, err
		}
		if !p.accept("=") {
			return nil, p.expected(`"="`)
		}
		v, err := p.value()
		if err != nil {
			return nil, err
		}
		fields = append(fields, value.Field{Name: name, Value: value.NewValueInterface(v)})
		if p.skipSpaces(); !p.accept(",") {
			return fields, nil
		}
	}
}

// bracedFields reads the pairs after an opening brace, and the closing one.
func (p *textParser) bracedFields() (value.FieldList, error) {
	if p.skipSpaces(); p.accept("}") {
		return value.FieldList{}, nil
	}
	fields, err := p.fields()
	if err == nil && !p.accept("}") {
		err = p.expected(`"," or "}"`)
	}
	return fields, err
}

// name reads the name of a key field or map entry, and the spaces around it.
func (p *textParser) name() (string, error) {
	if p.skipSpaces(); p.at(`"`) {
		name, err := p.quoted()
		p.skipSpaces()
		return name, err
	}
	name := strings.TrimRight(p.until(keyNamePunctuation), " ")
	if name == "" {
		return "", p.expected("a name")
	}
	return name, nil
}

func (p *textParser) quoted() (string, error) {
	literal, err := strconv.QuotedPrefix(p.text[p.pos:])
	if err != nil {
		return "", p.errorf("the quoted text has a bad escape or no closing quote")
	}
	if !utf8.ValidString(literal) {
		// Unquote would replace the bytes without a word.
		return "", p.errorf(`the quoted text is not UTF-8: write such bytes as \xNN`)
	}
	p.pos += len(literal)
	return strconv.Unquote(literal)
}

func (p *textParser) value() (any, error) {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxTextDepth {
		return nil, p.errorf("values are nested more than %d deep", maxTextDepth)
	}
	switch p.skipSpaces(); {
	case p.at(`"`):
		return p.quoted()
	case p.accept("["):
		return p.listValue()
	case p.accept("{"):
		return p.mapValue()
	default:
		return p.wordValue()
	}
}

func (p *textParser) listValue() ([]any, error) {
	list := []any{}
	for p.skipSpaces(); !p.accept("]"); p.skipSpaces() {
		if len(list) > 0 && !p.accept(",") {
			return nil, p.expected(`"," or "]"`)
		}
		item, err := p.value()
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

func (p *textParser) mapValue() (map[string]any, error) {
	fields, err := p.bracedFields()
	if err != nil {
		return nil, err
	}
	m := make(map[string]any, len(fields))
	for _, field := range fields {
		if _, repeated := m[field.Name]; repeated {
			return nil, p.errorf("the map before this has %q twice", field.Name)
		}
		m[field.Name] = field.Value.Unstructured()
	}
	return m, nil
}

func (p *textParser) wordValue() (any, error) {
	start := p.pos
	word := strings.TrimRight(p.until(keyNamePunctuation), " ")
	switch {
	case word == "":
		return nil, p.expected("a value")
	case p.at("="):
		return nil, p.errorf(`unexpected "=": quote a string that holds one, and write a map as {NAME=VALUE}`)
	case word[0] == '\'':
		p.pos = start
		return nil, p.errorf("strings take double quotes")
	case word == wildcardText:
		p.pos = start
		return nil, p.errorf(`a wildcard stands only for a whole element, as in [*]; the string is written "*"`)
	}
	v, err := scalarFromWord(word)
	if err != nil {
		p.pos = start
		return nil, p.errorf("the number %s is out of range", word)
	}
	return v, nil
}

// scalarFromWord reads the words that value.ToString prints for scalars other
// than strings. Any other word is a string.
func scalarFromWord(word string) (any, error) {
	switch word {
	case "null":
		return nil, nil
	case "true", "false":
		return word == "true", nil
	case "NaN", "+Inf", "-Inf":
		return strconv.ParseFloat(word, 64)
	case "-0":
		return math.Copysign(0, -1), nil
	}
	if !isNumberWord(word) {
		return word, nil
	}
	if strings.ContainsAny(word, ".eE") {
		return strconv.ParseFloat(word, 64)
	}
	return strconv.ParseInt(word, 10, 64)
}

// isNumberWord reports whether word is a number as JSON writes it, so that
// words such as 007, 0x1f and 10.0.0.1 stay strings.
func isNumberWord(word string) bool {
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(strings.TrimPrefix(word, "-")), "e")
	whole, fraction, dotted := strings.Cut(mantissa, ".")
	if strings.HasPrefix(exponent, "+") || strings.HasPrefix(exponent, "-") {
		exponent = exponent[1:]
	}
	digits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	return digits(whole) && (whole == "0" || whole[0] != '0') &&
		(!dotted || digits(fraction)) && (!scientific || digits(exponent))
}
