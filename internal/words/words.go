// Package words has the phrases that messages share: counts, short lists, and
// the name that a mistyped one was meant to be.
package words

import (
	"fmt"
	"strconv"
	"strings"
)

// Count returns "1 field" or "2 fields".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Some lists the first few names and counts the rest: "a, b and 3 more".
func Some(names []string, shown int) string {
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Quoted lists all names, each in quotes.
func Quoted(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}
