// Package jsonwire reads and writes JSON bytes. It implements every form of
// escape and number that shows in FieldsV1, and knows no engine type.
package jsonwire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Spelling chooses among the ways in which JSON can say the same thing.
type Spelling struct {
	// EscapesHTML escapes <, >, &, U+2028 and U+2029 in AppendString.
	EscapesHTML bool
	// ShortEscapes writes \b and \f, not \u0008 and \u000c.
	ShortEscapes bool
	// ShortExponents writes 1e-7, not 1e-07.
	ShortExponents bool
	// ReplacesInvalidUTF8 puts U+FFFD for each invalid byte that is written or read.
	// Otherwise AppendString writes the escape \ufffd, and all else keeps the byte.
	ReplacesInvalidUTF8 bool
	// NilIsEmpty writes a nil slice or map as [] or {}, not as null.
	NilIsEmpty bool
}

// Clean returns s with each invalid byte replaced, if the spelling asks for that.
func (sp Spelling) Clean(s string) string {
	if sp.ReplacesInvalidUTF8 {
		return ValidUTF8(s)
	}
	return s
}

// CheckCleaned fails if cleaning has given two fields of an object in text, which
// was written in this spelling, the same name.
func (sp Spelling) CheckCleaned(text []byte) error {
	if !sp.ReplacesInvalidUTF8 || !strings.Contains(View(text), "\ufffd") {
		return nil
	}
	s := Scanner{text: View(text)}
	s.checkNames()
	return s.End()
}

// ValidUTF8 replaces each invalid byte of s by U+FFFD, as encoding/json does.
func ValidUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

const hexDigits = "0123456789abcdef"

// plainPrefix returns the length of the longest prefix of s that has no quote,
// backslash or control byte. It tests eight bytes at a time.
func plainPrefix(s string) int {
	i := 0
	for ; i+8 <= len(s); i += 8 {
		if hits := flagEscapes(word(s[i : i+8])); hits != 0 {
			return i + bits.TrailingZeros64(hits)/8
		}
	}
	for i < len(s) && !needsEscape[s[i]] {
		i++
	}
	return i
}

// AppendPlain appends the longest prefix of s that is ASCII and needs no escape,
// and so is the same in every spelling. It copies eight bytes at a time as it
// tests them, which on short names is much faster than a test and then a copy.
func AppendPlain(dst []byte, s string) []byte {
	for ; len(s) >= 8; s = s[8:] {
		x := word(s)
		dst = binary.LittleEndian.AppendUint64(dst, x)
		if hits := flagEscapes(x) | x&highBits; hits != 0 {
			return dst[:len(dst)-8+bits.TrailingZeros64(hits)/8]
		}
	}
	for ; s != "" && s[0] < utf8.RuneSelf && !needsEscape[s[0]]; s = s[1:] {
		dst = append(dst, s[0])
	}
	return dst
}

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// word returns the first eight bytes of s, the first one lowest.
func word(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// flagEscapes sets the high bit of the lowest byte of x that needs an escape. A
// borrow may flag higher bytes too, but never a lower one.
func flagEscapes(x uint64) uint64 {
	quotes, slashes := x^(lowBits*'"'), x^(lowBits*'\\')
	return ((x - lowBits*' ') | (quotes - lowBits) | (slashes - lowBits)) &^ x & highBits
}

var needsEscape = func() (table [256]bool) {
	for c := range ' ' {
		table[c] = true
	}
	table['"'], table['\\'] = true, true
	return table
}()

// isAlwaysLiteral marks the bytes that no spelling escapes or replaces.
var isAlwaysLiteral = func() (table [256]bool) {
	for c := range byte(utf8.RuneSelf) {
		table[c] = !needsEscape[c] && c != '<' && c != '>' && c != '&'
	}
	return table
}()

// AppendEscaped appends s without quotes, escaping only what JSON demands.
// This is the form of FieldsV1 names.
func (sp Spelling) AppendEscaped(dst []byte, s string) []byte {
	s = sp.Clean(s)
	for {
		n := plainPrefix(s)
		dst = append(dst, s[:n]...)
		if n == len(s) {
			return dst
		}
		dst = sp.appendEscape(dst, s[n])
		s = s[n+1:]
	}
}

func (sp Spelling) appendEscape(dst []byte, c byte) []byte {
	switch c {
	case '"', '\\':
		return append(dst, '\\', c)
	case '\n':
		return append(dst, `\n`...)
	case '\r':
		return append(dst, `\r`...)
	case '\t':
		return append(dst, `\t`...)
	case '\b':
		if sp.ShortEscapes {
			return append(dst, `\b`...)
		}
	case '\f':
		if sp.ShortEscapes {
			return append(dst, `\f`...)
		}
	}
	return append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
}

// AppendString appends s as a JSON string value: quoted, and with invalid UTF-8
// replaced.
func (sp Spelling) AppendString(dst []byte, s string) []byte {
	i := 0
	for i < len(s) && isAlwaysLiteral[s[i]] {
		i++
	}
	dst = append(append(dst, '"'), s[:i]...)
	if i == len(s) {
		return append(dst, '"')
	}
	s = sp.Clean(s[i:])
	done := 0
	for i = 0; i < len(s); {
		c := s[i]
		if c < utf8.RuneSelf {
			i++
			if needsEscape[c] || (c == '<' || c == '>' || c == '&') && sp.EscapesHTML {
				dst = sp.appendEscape(append(dst, s[done:i-1]...), c)
				done = i
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if (r == '\u2028' || r == '\u2029') && sp.EscapesHTML || r == utf8.RuneError && size == 1 {
			dst = append(append(dst, s[done:i]...), `\u`...)
			dst = strconv.AppendInt(dst, int64(r), 16)
			done = i + size
		}
		i += size
	}
	return append(append(dst, s[done:]...), '"')
}

// AppendFloat appends the shortest digits that give f back at the given width,
// 32 or 64 bits.
func (sp Spelling) AppendFloat(dst []byte, f float64, width int) ([]byte, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return dst, fmt.Errorf("unsupported value: %f", f)
	}
	size := math.Abs(f)
	extreme := size < 1e-6 || size >= 1e21
	if width == 32 {
		extreme = float32(size) < 1e-6 || float32(size) >= 1e21
	}
	if extreme && f != 0 {
		dst = strconv.AppendFloat(dst, f, 'e', -1, width)
		if n := len(dst); sp.ShortExponents && string(dst[n-4:n-1]) == "e-0" {
			dst = append(dst[:n-2], dst[n-1])
		}
		return dst, nil
	}
	if f != 0 && size < 1<<24 && f == math.Trunc(f) {
		return strconv.AppendInt(dst, int64(f), 10), nil // ports and the like, far cheaper
	}
	return strconv.AppendFloat(dst, f, 'f', -1, width), nil
}
