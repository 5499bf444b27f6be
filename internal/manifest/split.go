package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is the cause of the refusal of a document above the size limit.
var ErrTooLarge = errors.New("the document is too large")

const blockSize = 1 << 20

var byteOrderMark = []byte("\xef\xbb\xbf")

// segment is a run of whole lines that can be parsed by itself. It nearly always
// holds one document.
type segment struct {
	file        string
	linesBefore int
	text        []byte
}

func (s segment) line(n int) Position { return Position{File: s.file, Line: s.linesBefore + n} }

func (s segment) offset(n int) Position {
	return Position{File: s.file, Line: s.linesBefore + 1, Column: 1}.after(s.text[:min(max(n, 0), len(s.text))])
}

// splitter cuts a stream before each "---" and between JSON values that start on
// a new line, so that the size limit holds for a document and not for the file.
type splitter struct {
	// blocks and tail hold the text so far. One growing buffer would need twice
	// the limit to find that a document is above it.
	blocks [][]byte
	tail   []byte
	size   int64
	// first and last are the first and the last byte of content so far.
	first, last byte
}

func split(file string, in io.Reader, limit int64) iter.Seq2[segment, error] {
	return func(yield func(segment, error) bool) {
		lines := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 32<<10)
		var s splitter
		current := segment{file: file}
		for line, lineStart := 0, true; ; {
			part, err := lines.ReadSlice('\n')
			if lineStart {
				// Files that were joined with cat keep their marks.
				part = bytes.TrimPrefix(part, byteOrderMark)
				if s.endsBefore(part) {
					current.text = s.take()
					if !yield(current, nil) {
						return
					}
					current.linesBefore = line
				}
				line++
			}
			s.add(part, lineStart)
			lineStart = err == nil
			switch {
			case bytes.IndexByte(part, 0) >= 0:
				err = errorAt(Position{File: file, Line: line}, "a NUL byte: this is binary data, or UTF-16 without a byte-order mark")
			case s.size > limit:
				err = errorAt(current.line(1), "%w: the limit is %s", ErrTooLarge, sizeText(limit))
			case err == nil || errors.Is(err, bufio.ErrBufferFull):
				continue
			case errors.Is(err, io.EOF):
				current.text, err = s.take(), nil
			default:
				err = fileError(file, err)
			}
			yield(current, err)
			return
		}
	}
}

func (s *splitter) endsBefore(line []byte) bool {
	if isDocumentStart(line) {
		// Directives belong to the document after them.
		return s.size > 0 && s.first != '%'
	}
	if bytes.HasPrefix(line, []byte("%")) {
		return bytes.HasSuffix(bytes.TrimSpace(s.tail), []byte("\n..."))
	}
	return s.first == '{' && s.last == '}' && len(line) > 0 && line[0] == '{'
}

func (s *splitter) add(part []byte, lineStart bool) {
	if len(s.tail) >= blockSize {
		s.blocks, s.tail = append(s.blocks, s.tail), make([]byte, 0, blockSize+blockSize/16)
	}
	s.tail = append(s.tail, part...)
	s.size += int64(len(part))
	if lineStart && isDocumentStart(part) {
		s.first, part = 0, part[len("---"):]
	}
	if content := bytes.TrimSpace(part); len(content) > 0 && content[0] != '#' {
		if s.first == 0 {
			s.first = content[0]
		}
		s.last = content[len(content)-1]
	}
}

func (s *splitter) take() []byte {
	text := s.tail
	if len(s.blocks) > 0 {
		text = bytes.Join(append(s.blocks, s.tail), nil)
	}
	*s = splitter{}
	return text
}

func isDocumentStart(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	return ok && (len(rest) == 0 || isSpace(rest[0]))
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func sizeText(n int64) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}
