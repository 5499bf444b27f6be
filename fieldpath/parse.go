package fieldpath

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fieldmerge/fieldmerge/value"
)

const wildcardText = "*"

// ParsePath reads a path as [Path.String], [FormatPath] and conflict messages
// print it:
//
//	.spec.replicas                     fields; the first dot is optional
//	.labels."app.kubernetes.io/name"   a field name in Go's quotes
//	.labels["app.kubernetes.io/name"]  the same
//	.ports[port=53,protocol="UDP"]     a list item by key, in any order
//	.finalizers[="keep"]               a set item by value
//	.args[0]                           a list item by index
//
// A value is null, true, false, a number, a quoted string, a list [1,2] or a
// map {a=1,b=2}. Any other word is a string, so [name=web] survives a shell.
// The empty text and "." are the empty path.
//
// Path.String neither quotes field names nor delimits map values, so a path
// whose names are empty or hold dots or brackets, or whose keys hold maps,
// comes back only from FormatPath.
func ParsePath(text string) (Path, error) {
	parser := textParser{text: text}
	steps, err := parser.steps()
	if err != nil {
		return nil, fmt.Errorf("invalid path %q: %w", text, err)
	}
	path := make(Path, len(steps))
	for i, step := range steps {
		path[i] = step.PathElement
	}
	return path, nil
}

// ParsePattern reads a path as [ParsePath] does, in which the elements .* and
// [*] each match any one field, key or item. A field that is named * is
// written ."*".
func ParsePattern(text string) ([]PathElementMatcher, error) {
	parser := textParser{text: text, wildcards: true}
	steps, err := parser.steps()
	if err != nil {
		return nil, fmt.Errorf("invalid pattern %q: %w", text, err)
	}
	return steps, nil
}

// textParser is a cursor over the text of a path or pattern.
type textParser struct {
	text      string
	pos       int
	depth     int
	wildcards bool
}

func (p *textParser) steps() ([]PathElementMatcher, error) {
	if p.text == "." {
		return nil, nil
	}
	var steps []PathElementMatcher
	for p.pos < len(p.text) {
		var step PathElementMatcher
		var err error
		switch {
		case p.accept("["):
			step, err = p.bracketed()
		case p.accept(".") || p.pos == 0:
			step, err = p.field()
		default:
			err = p.expected(`"." or "["`)
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (p *textParser) field() (PathElementMatcher, error) {
	if p.at(`"`) {
		name, err := p.quoted()
		return PathElementMatcher{PathElement: FieldNameElement(name)}, err
	}
	name := p.until(".[")
	if name == "" {
		return PathElementMatcher{}, p.expected("a field name")
	}
	if name == wildcardText && p.wildcards {
		return MatchAnyPathElement(), nil
	}
	return PathElementMatcher{PathElement: FieldNameElement(name)}, nil
}

// bracketed reads an element whose opening bracket has been passed.
func (p *textParser) bracketed() (PathElementMatcher, error) {
	p.skipSpaces()
	switch {
	case p.wildcards && p.accept(wildcardText+"]"):
		return MatchAnyPathElement(), nil
	case p.at(wildcardText + "]"):
		return PathElementMatcher{}, p.errorf("a wildcard is allowed only in a pattern")
	case p.wildcards && p.at("]"):
		return PathElementMatcher{}, p.errorf("empty brackets: write [*] for any item")
	}
	element, err := p.item()
	if err != nil {
		return PathElementMatcher{}, err
	}
	if p.skipSpaces(); !p.accept("]") {
		return PathElementMatcher{}, p.expected(`"]"`)
	}
	return PathElementMatcher{PathElement: element}, nil
}

// item reads what stands between the brackets.
func (p *textParser) item() (PathElement, error) {
	switch {
	case p.at("]"):
		return PathElement{Key: &value.FieldList{}}, nil
	case p.accept("="):
		v, err := p.value()
		return ValueElement(value.NewValueInterface(v)), err
	case p.accept("{"):
		key, err := p.bracedFields()
		return PathElement{Key: &key}, err
	}

	start, quoted := p.pos, p.at(`"`)
	name, err := p.name()
	if err != nil {
		return PathElement{}, err
	}
	if p.at("]") {
		if quoted {
			return FieldNameElement(name), nil
		}
		if index, err := strconv.Atoi(name); err == nil {
			return IndexElement(index), nil
		}
		p.pos = start
		return PathElement{}, p.errorf("%q is not an index: write [KEY=VALUE] or [=VALUE] for an item", name)
	}
	p.pos = start
	key, err := p.fields()
	key.Sort()
	return PathElement{Key: &key}, err
}

func (p *textParser) at(prefix string) bool { return strings.HasPrefix(p.text[p.pos:], prefix) }

func (p *textParser) accept(prefix string) bool {
	if !p.at(prefix) {
		return false
	}
	p.pos += len(prefix)
	return true
}

func (p *textParser) skipSpaces() {
	for p.at(" ") {
		p.pos++
	}
}

// until passes and returns the text before the next of the given bytes.
func (p *textParser) until(stops string) string {
	rest := p.text[p.pos:]
	if end := strings.IndexAny(rest, stops); end >= 0 {
		rest = rest[:end]
	}
	p.pos += len(rest)
	return rest
}

func (p *textParser) expected(what string) error {
	if p.pos == len(p.text) {
		return p.errorf("expected %s, found the end", what)
	}
	_, size := utf8.DecodeRuneInString(p.text[p.pos:])
	return p.errorf("expected %s, found %q", what, p.text[p.pos:p.pos+size])
}

func (p *textParser) errorf(format string, args ...any) error {
	column := utf8.RuneCountInString(p.text[:p.pos]) + 1
	return fmt.Errorf("column %d: %s", column, fmt.Sprintf(format, args...))
}
