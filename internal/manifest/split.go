package manifest

import (
	"bufio"
	"bytes"
	"cmp"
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

// segment is a text that can be parsed by itself. It nearly always holds one
// document, or one item of a large JSON List.
type segment struct {
	origin
	text []byte
	// itemOf is set for an item.
	itemOf *listHead
}

func (s segment) line(n int) Position { return s.inFile(n, 0) }

func (s segment) offset(n int) Position {
	p := textStart.after(s.text[:min(max(n, 0), len(s.text))])
	return s.inFile(p.Line, p.Column)
}

// split yields the segments of a file. A segment may have limit bytes. If a JSON
// List has more than wholeUpTo, its items come one by one, and then the rest of it.
func split(file string, in io.Reader, limit, wholeUpTo int64) iter.Seq2[segment, error] {
	return func(yield func(segment, error) bool) {
		lines := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 32<<10)
		s := &splitter{file: file, lines: lines, limit: limit}
		for s.readPart(); ; {
			current := s.begin()
			text, whole, err := s.appendText(nil, wholeUpTo)
			current.text = text
			if err == nil && !whole {
				var wanted bool
				if current, wanted = streamItems(current, s, yield); !wanted {
					return
				}
				current.text, _, err = s.appendText(current.text, limit)
			}
			if !yield(current, err) || err != nil || !s.startsSegment {
				return
			}
		}
	}
}

// splitter reads a stream one segment at a time. It cuts before each "---" and
// between JSON values that start on a new line, so that the size limit holds for a
// document and not for the file.
type splitter struct {
	file  string
	lines *bufio.Reader
	limit int64

	// part is what has not been passed on of the line that was read last, or of a
	// piece of a long line. err came with it, and is nil at the end of a line.
	part []byte
	err  error
	line int
	// startsSegment says that part belongs to the segment after this one.
	startsSegment bool

	segmentSoFar
}

type segmentSoFar struct {
	firstLine int
	size      int64
	// first and last are the first and the last byte of content.
	first, last byte
	// closed says that the last line with anything on it is "...".
	closed bool
}

// begin starts a segment with the part that was read last.
func (s *splitter) begin() segment {
	s.segmentSoFar, s.startsSegment = segmentSoFar{firstLine: s.line}, false
	s.admit(true)
	return segment{origin: origin{start: Position{File: s.file, Line: s.line, Column: 1}}}
}

// fill makes sure that part has some of the segment's text. It returns io.EOF at
// the end of the segment.
func (s *splitter) fill() error {
	for len(s.part) == 0 {
		if s.err != nil && !errors.Is(s.err, bufio.ErrBufferFull) {
			return s.err
		}
		lineStart := s.err == nil
		s.readPart()
		if s.startsSegment = lineStart && s.endsBefore(s.part); !s.startsSegment {
			s.admit(lineStart)
		}
	}
	if s.startsSegment {
		return io.EOF
	}
	return nil
}

func (s *splitter) readPart() {
	lineStart := s.err == nil
	s.part, s.err = s.lines.ReadSlice('\n')
	if lineStart {
		// Files that were joined with cat keep their marks.
		s.part = bytes.TrimPrefix(s.part, byteOrderMark)
		s.line++
	}
}

func (s *splitter) endsBefore(line []byte) bool {
	if isDocumentStart(line) {
		// Directives belong to the document after them.
		return s.size > 0 && s.first != '%'
	}
	if bytes.HasPrefix(line, []byte("%")) {
		return s.closed
	}
	return s.first == '{' && s.last == '}' && len(line) > 0 && line[0] == '{'
}

// admit counts part into the segment, or puts an error in its place.
func (s *splitter) admit(lineStart bool) {
	s.note(s.part, lineStart)
	switch {
	case bytes.IndexByte(s.part, 0) >= 0:
		s.part, s.err = nil, errorAt(Position{File: s.file, Line: s.line}, "a NUL byte: this is binary data, or UTF-16 without a byte-order mark")
	case s.size > s.limit:
		s.part, s.err = nil, errorAt(Position{File: s.file, Line: s.firstLine}, "%w: the limit is %s", ErrTooLarge, sizeText(s.limit))
	case s.err != nil && !errors.Is(s.err, bufio.ErrBufferFull) && !errors.Is(s.err, io.EOF):
		s.part, s.err = nil, fileError(s.file, s.err)
	}
}

func (s *segmentSoFar) note(part []byte, lineStart bool) {
	s.size += int64(len(part))
	if lineStart && isDocumentStart(part) {
		s.first, s.closed, part = 0, false, part[len("---"):]
	}
	content := bytes.TrimSpace(part)
	if len(content) == 0 {
		return
	}
	s.closed = lineStart && part[0] == '.' && string(content) == "..."
	if content[0] != '#' {
		s.first, s.last = cmp.Or(s.first, content[0]), content[len(content)-1]
	}
}

// Read reads the segment's text.
func (s *splitter) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if err := s.fill(); err != nil {
			return n, err
		}
		copied := copy(p[n:], s.part)
		s.part, n = s.part[copied:], n+copied
	}
	return n, nil
}

// appendText appends the segment's text. It stops early if the segment turns out
// to have more than size bytes.
func (s *splitter) appendText(text []byte, size int64) (_ []byte, whole bool, err error) {
	// One growing buffer would need twice the limit to find that a document is above it.
	var blocks [][]byte
	for err = s.fill(); err == nil; err = s.fill() {
		if len(text) >= blockSize {
			blocks, text = append(blocks, text), make([]byte, 0, blockSize+blockSize/16)
		}
		text, s.part = append(text, s.part...), nil
		if s.size > size {
			break
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if len(blocks) > 0 {
		text = bytes.Join(append(blocks, text), nil)
	}
	return text, err != nil, nil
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
