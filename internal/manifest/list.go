package manifest

import (
	"bytes"
	"errors"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/parallel"
)

// parseListInPieces parses the items of a List in block style one by one, on all
// processors, and so never holds the syntax tree of a whole dump.
//
// The cuts are made by indentation alone. One that falls inside a quoted string
// or a flow collection leaves a piece that does not parse, and an alias does not
// parse without its anchor. Then ok is false, as it is for any fault, and the
// caller parses the document whole.
func parseListInPieces(s segment) (list parsed, ok bool) {
	head, pieces, tail := cutItems(s)
	if len(pieces) < 2 || bytes.ContainsRune(tail, '*') {
		return parsed{}, false
	}
	// Blank lines in place of the items keep the lines after them where they were.
	blank := bytes.Repeat([]byte("\n"), bytes.Count(s.text[len(head):len(s.text)-len(tail)], []byte("\n")))
	var envelope *Document
	for _, text := range [][]byte{head, slices.Concat(head, blank, tail)} {
		p, err := parseYAML(segment{file: s.file, linesBefore: s.linesBefore, text: text}, 0)
		if err != nil || len(p.documents) != 1 || p.expanded > 0 {
			return parsed{}, false
		}
		envelope = p.documents[0]
	}
	content, _ := envelope.Value.(map[string]any)
	if v, found := content["items"]; !found || v != nil {
		return parsed{}, false
	}

	list = parsed{documents: []*Document{envelope}, size: len(s.text)}
	items := make([]any, 0, len(pieces))
	for p, err := range parallel.Map(parallel.Values(pieces), parseItem) {
		if list.expanded += p.expanded; err != nil || list.expanded > aliasAllowance+aliasFactor*list.size {
			return parsed{}, false
		}
		items = append(items, p.documents[0].Value)
		envelope.items = append(envelope.items, p.documents[0].Source)
	}
	content["items"] = items
	return list, true
}

func parseItem(s segment) (parsed, error) {
	p, err := parseYAML(s, 1)
	if err == nil && len(p.documents) == 1 {
		if items, _ := p.documents[0].Value.([]any); len(items) == 1 {
			p.documents[0] = &Document{Source: p.documents[0].At(fieldpath.MakePathOrDie(0)), Value: items[0]}
			return p, nil
		}
	}
	return parsed{}, errors.New("not one list item")
}

// cutItems returns the text up to and with a line "items:", each item after it,
// and the rest.
func cutItems(s segment) (head []byte, pieces []segment, tail []byte) {
	var dash []byte // the indentation and the "-" that start an item
	offset, number, start := 0, s.linesBefore, 0
	for line := range bytes.Lines(s.text) {
		content := bytes.TrimSpace(line)
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		switch {
		case head == nil:
			if indent == 0 && string(bytes.TrimRight(line, " \r\n")) == "items:" {
				start = offset + len(line)
				head = s.text[:start]
			}
		case startsItem(line[indent:]) && (dash == nil || bytes.HasPrefix(line, dash)):
			if dash == nil {
				head, dash = s.text[:offset], line[:indent+1]
			}
			pieces, start = append(pieces, segment{file: s.file, linesBefore: number}), offset
		case len(content) == 0 || content[0] == '#' || dash != nil && indent >= len(dash):
		case indent == 0:
			return head, pieces, s.text[offset:]
		default:
			return nil, nil, nil
		}
		offset, number = offset+len(line), number+1
		if len(pieces) > 0 {
			pieces[len(pieces)-1].text = s.text[start:offset]
		}
	}
	return head, pieces, nil
}

func startsItem(text []byte) bool { return len(text) > 1 && text[0] == '-' && isSpace(text[1]) }
