package term

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Escape writes control characters, newlines, invisible characters and invalid
// bytes as Go escapes, so that s is one inert line. Every string that comes from
// the input passes through it, or through Scalar or Inline, before people see it.
func Escape(s string) string {
	if isPrintable(s) {
		return s
	}
	var b strings.Builder
	for s != "" {
		_, size := utf8.DecodeRuneInString(s)
		if char := s[:size]; isPrintable(char) {
			b.WriteString(char)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

func isPrintable(s string) bool {
	for _, r := range s {
		if (r < ' ' || r > '~') && !strconv.IsPrint(r) {
			return false
		}
	}
	return utf8.ValidString(s)
}

var shellWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Command joins words into one line that a POSIX shell splits into the same words.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case shellWord.MatchString(word):
			quoted[i] = word
		case isPrintable(word):
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		default:
			quoted[i] = dollarQuote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func dollarQuote(word string) string {
	var b strings.Builder
	b.WriteString("$'")
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String() + "'"
}

// Width returns the columns that s takes in a terminal, colours aside.
func Width(s string) int {
	columns, inColor := 0, false
	for _, r := range s {
		switch {
		case inColor || r == '\x1b':
			inColor = r != 'm'
		case r < utf8.RuneSelf:
			columns++
		default:
			columns += runeWidth(r)
		}
	}
	return columns
}

func runeWidth(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// Pad adds spaces to s until it is that many columns wide.
func Pad(s string, columns int) string {
	return s + strings.Repeat(" ", max(columns-Width(s), 0))
}

// Truncate cuts s, which has no colours, to that many columns, with "…" at the cut.
func Truncate(s string, columns int) string {
	used, cut := 0, 0
	for i, r := range s {
		if used < columns {
			cut = i
		}
		used += runeWidth(r)
		if used > columns {
			return s[:cut] + "…"
		}
	}
	return s
}

// Age returns the time from then to now in its largest unit, such as "3d", or ""
// if then is the zero time.
func Age(then, now time.Time) string {
	const day, year = 24 * time.Hour, 365 * 24 * time.Hour
	switch age := max(now.Sub(then), 0); {
	case then.IsZero():
		return ""
	case age < 2*time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh", age/time.Hour)
	case age < 2*year:
		return fmt.Sprintf("%dd", age/day)
	default:
		return fmt.Sprintf("%dy", age/year)
	}
}
