package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Document is one top-level value of a file.
type Document struct {
	Source
	Value any
	// itemOf is set if this is only an item of a List that is being streamed.
	itemOf *listHead
}

// parsed is the content of a segment.
type parsed struct {
	documents []*Document
	// size is that of the text, and expanded what its aliases added.
	size, expanded int
}

func parse(s segment) (parsed, error) {
	if !utf8.Valid(s.text) {
		return parsed{}, errorAt(s.offset(firstInvalidByte(s.text)), "the text is not UTF-8; save the file as UTF-8")
	}
	if s.itemOf != nil {
		return parseItem(s)
	}
	start, isJSON := jsonStart(s.text)
	if !isJSON {
		return parseYAML(s)
	}
	documents, err := parseJSON(s, start)
	var syntax *jsonSyntaxError
	if errors.As(err, &syntax) {
		// What starts like JSON may be YAML in flow style.
		if p, yamlErr := parseYAML(s); yamlErr == nil || !syntax.certain {
			return p, yamlErr
		}
	}
	return parsed{documents: documents, size: len(s.text)}, err
}

// parseYAML leaves out empty documents.
func parseYAML(s segment) (parsed, error) {
	roots, err := yamlTrees(s.text)
	if err != nil {
		return parsed{}, syntaxError(s, err)
	}
	again := sync.OnceValue(func() []*yaml.Node {
		roots, _ := yamlTrees(s.text) // It parsed before.
		return roots
	})
	c := converter{
		source: Source{origin: s.origin, locator: &locator{}},
		limit:  aliasAllowance + aliasFactor*len(s.text),

		consumes: true,
	}
	var documents []*Document
	for i, root := range roots {
		v, err := c.convert(root, 0)
		if err != nil {
			return parsed{}, err
		}
		if v != nil {
			source := c.source
			source.start = source.at(root)
			source.tree = func() *yaml.Node { return again()[i] }
			documents = append(documents, &Document{Source: source, Value: v})
		}
	}
	return parsed{documents: documents, size: len(s.text), expanded: c.expanded}, nil
}

func yamlTrees(text []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	in := io.Reader(bytes.NewReader(text))
	if !bytes.HasSuffix(text, []byte("\n")) {
		// kubectl ends every line, and a block scalar keeps that last newline.
		in = io.MultiReader(in, strings.NewReader("\n"))
	}
	for decoder := yaml.NewDecoder(in); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			restoreBareTags(text, roots)
			if extra := extraLinesIn(text); extra != nil {
				extra.renumber(roots)
			}
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// restoreBareTags makes a string of "! 12". The parser drops the tag "!", but
// the node's position is still that of the tag.
func restoreBareTags(text []byte, roots []*yaml.Node) {
	if bytes.IndexByte(text, '!') < 0 {
		return
	}
	line, column := 1, 1
	var visit func(nodes []*yaml.Node)
	visit = func(nodes []*yaml.Node) {
		for _, n := range nodes {
			for len(text) > 0 && (line < n.Line || line == n.Line && column < n.Column) {
				r, size := utf8.DecodeRune(text)
				text, column = text[size:], column+1
				if strings.ContainsRune("\n\u0085\u2028\u2029", r) || r == '\r' && !bytes.HasPrefix(text, []byte("\n")) {
					line, column = line+1, 1
				}
			}
			if n.Kind == yaml.ScalarNode && n.Style == 0 && n.Tag != "!!merge" && n.Line == line && n.Column == column &&
				len(text) > 1 && text[0] == '!' && isSpace(text[1]) {
				n.Tag, n.Style = "!!str", yaml.TaggedStyle
			}
			visit(n.Content)
		}
	}
	visit(roots)
}

// extraLines are the lines, as the parser counts them, that start after U+0085,
// U+2028 or U+2029. YAML 1.1 breaks a line there, and editors do not.
type extraLines []int

func extraLinesIn(text []byte) (extra extraLines) {
	line := 1
	for _, r := range string(text) {
		switch r {
		case '\n':
			line++
		case '\u0085', '\u2028', '\u2029':
			line++
			extra = append(extra, line)
		}
	}
	return extra
}

// inEditor returns the number that an editor gives one of the parser's lines.
func (e extraLines) inEditor(line int) int {
	before, _ := slices.BinarySearch(e, line+1)
	return line - before
}

func (e extraLines) renumber(nodes []*yaml.Node) {
	for _, n := range nodes {
		n.Line = e.inEditor(n.Line)
		e.renumber(n.Content)
	}
}

func firstInvalidByte(text []byte) int {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
	return len(text)
}
