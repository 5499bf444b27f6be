package jsonwire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// A Scanner reads JSON tokens from a text. The first fault sticks in Err and
// moves the scanner to the end, so loops need no check of their own.
type Scanner struct {
	text string
	pos  int
	Err  error

	// unescaped only grows, so the strings that point into it stay valid.
	unescaped []byte
}

// View returns b as a string without copying it. The caller must not change b
// while the string, or any part of it, is in use.
func View(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Reset starts on a new text. It invalidates the strings returned so far.
func (s *Scanner) Reset(text string) {
	*s = Scanner{text: text, unescaped: s.unescaped[:0]}
}

// Fail records err, unless there was an earlier fault.
func (s *Scanner) Fail(err error) {
	if s.Err == nil {
		s.Err = err
	}
	s.pos = len(s.text)
}

func (s *Scanner) expected(what string) {
	if s.pos >= len(s.text) {
		s.Fail(fmt.Errorf("expected %s, but the JSON ends", what))
		return
	}
	s.Fail(fmt.Errorf("expected %s at byte %d, found %q", what, s.pos, s.text[s.pos:min(s.pos+16, len(s.text))]))
}

// Peek skips white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.pos < len(s.text); s.pos++ {
		if c := s.text[s.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// Accept consumes the punctuation c if it comes next.
func (s *Scanner) Accept(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.pos++
	return true
}

// Expect consumes the punctuation c, or fails.
func (s *Scanner) Expect(c byte) {
	if !s.Accept(c) {
		s.expected(strconv.QuoteRune(rune(c)))
	}
}

// Word consumes the given bytes if they come next.
func (s *Scanner) Word(word string) bool {
	if s.Peek() != word[0] || !strings.HasPrefix(s.text[s.pos:], word) {
		return false
	}
	s.pos += len(word)
	return true
}

// Begin enters an object or array, and reports whether it has a first member.
func (s *Scanner) Begin(opening, closing byte) bool {
	s.Expect(opening)
	return !s.Accept(closing) && s.Err == nil
}

// More is called after a member, and reports whether another follows.
func (s *Scanner) More(closing byte) bool {
	if s.pos < len(s.text) && (s.text[s.pos] == ',' || s.text[s.pos] == closing) { // compact JSON
		s.pos++
		return s.text[s.pos-1] == ','
	}
	if s.Accept(',') {
		return true
	}
	s.Expect(closing)
	return false
}

// End fails unless only white space is left, and returns Err.
func (s *Scanner) End() error {
	if s.Peek(); s.pos < len(s.text) {
		s.expected("the end of the JSON")
	}
	return s.Err
}

// Name reads a member's name and its colon.
func (s *Scanner) Name() string {
	name := s.Text()
	s.Expect(':')
	return name
}

// NameOfEmptyObject is Name, and also reads the member's value if that is "{}".
// Most of FieldsV1 is such members, without escapes or spaces.
func (s *Scanner) NameOfEmptyObject() (name string, isEmpty bool) {
	rest := s.text[s.pos:]
	if rest != "" && rest[0] == '"' {
		rest = rest[1:]
		if n := plainPrefix(rest); n+4 <= len(rest) && rest[n:n+3] == `":{` {
			if rest[n+3] == '}' {
				s.pos += n + len(`"":{}`)
				return rest[:n], true
			}
			s.pos += n + len(`"":`)
			return rest[:n], false
		}
	}
	return s.Name(), false
}

// Text reads a string. The result points into the scanner's text or buffer.
func (s *Scanner) Text() string {
	if !s.Accept('"') {
		s.expected("a string")
		return ""
	}
	rest := s.text[s.pos:]
	if n := plainPrefix(rest); n < len(rest) && rest[n] == '"' {
		s.pos += n + 1
		return rest[:n]
	}
	return s.escapedText()
}

func (s *Scanner) escapedText() string {
	start := len(s.unescaped)
	if start == 0 {
		s.unescaped = slices.Grow(s.unescaped, min(len(s.text)-s.pos, 512))
	}
	for s.Err == nil {
		n := plainPrefix(s.text[s.pos:])
		s.unescaped = append(s.unescaped, s.text[s.pos:s.pos+n]...)
		s.pos += n
		switch rest := s.text[s.pos:]; {
		case strings.HasPrefix(rest, `"`):
			s.pos++
			return View(s.unescaped[start:])
		case len(rest) >= 2 && rest[0] == '\\':
			s.escape(rest[1])
		default:
			s.expected("the end of a string")
		}
	}
	return ""
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

func (s *Scanner) escape(letter byte) {
	if c := unescapes[letter]; c != 0 {
		s.unescaped = append(s.unescaped, c)
		s.pos += 2
		return
	}
	r, ok := codeUnit(s.text[s.pos:])
	if !ok {
		s.expected("an escape sequence")
		return
	}
	s.pos += len(`\u0000`)
	if low, ok := codeUnit(s.text[s.pos:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			r = pair
			s.pos += len(`\u0000`)
		}
	}
	s.unescaped = utf8.AppendRune(s.unescaped, r)
}

func codeUnit(s string) (rune, bool) {
	if len(s) < len(`\u0000`) || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// numberText reads a number and returns it as it was written.
func (s *Scanner) numberText() string {
	s.Peek()
	start := s.pos
	s.oneOf("-")
	ok := s.oneOf("0") || s.digits()
	if ok && s.oneOf(".") {
		ok = s.digits()
	}
	if ok && s.oneOf("eE") {
		s.oneOf("+-")
		ok = s.digits()
	}
	if !ok {
		s.pos = start
		s.expected("a value")
		return "0"
	}
	return s.text[start:s.pos]
}

func (s *Scanner) oneOf(set string) bool {
	if s.pos < len(s.text) && (s.text[s.pos] == set[0] || s.text[s.pos] == set[len(set)-1]) {
		s.pos++
		return true
	}
	return false
}

func (s *Scanner) digits() bool {
	start := s.pos
	for s.pos < len(s.text) && s.text[s.pos]-'0' <= 9 {
		s.pos++
	}
	return s.pos > start
}

// Float reads a number.
func (s *Scanner) Float() float64 {
	return s.parseFloat(s.numberText())
}

func (s *Scanner) parseFloat(text string) float64 {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		s.Fail(fmt.Errorf("the number %s is out of range", text))
	}
	return f
}
