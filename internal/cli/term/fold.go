package term

import (
	"strings"
	"unicode/utf8"
)

// Fold breaks a line, which may have colours, into lines of at most that many columns.
// Those after the first start with indent. It breaks between words. A word that no line
// can hold breaks between the steps of a path or a URL, or failing that anywhere.
func Fold(line, indent string, columns int) (lines []string) {
	room := columns - len(indent)
	if room < narrowestFold {
		return []string{line}
	}
	for lead := ""; ; lead = indent {
		at := breakIn(line, columns-len(lead), room)
		if at == len(line) {
			return append(lines, lead+line)
		}
		lines, line = append(lines, lead+line[:at]), strings.TrimPrefix(line[at:], " ")
	}
}

// narrowestFold is the least room in which folding helps.
const narrowestFold = 20

// breakIn returns where a line of that many columns ends. The next one has room columns.
func breakIn(line string, columns, room int) int {
	var (
		used, space, step int
		// start is where the text starts, after the indent and a sign.
		start   = len(line) - len(strings.TrimLeft(line, " ")) + 2
		inColor bool
		last    rune
	)
	for i, r := range line {
		if inColor || r == '\x1b' {
			inColor = r != 'm'
			continue
		}
		if used >= start && r == ' ' && last != ' ' {
			space = i
		} else if used > start && (r == '.' || r == '[' || last == '/' || last == ',') {
			step = i
		}
		if used, last = used+runeWidth(r), r; used <= columns {
			continue
		}
		word, _, _ := strings.Cut(line[space+1:min(len(line), i+room*utf8.UTFMax)], " ")
		switch {
		case space > 0 && Width(word) <= room:
			return space
		case step > 0 || space > 0:
			return max(step, space)
		}
		return i
	}
	return len(line)
}
