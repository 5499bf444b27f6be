package words

import "strings"

// longestName bounds the quadratic comparison; nobody types longer names.
const longestName = 256

// Nearest returns the name most like wrong, or false if none is close. Case does
// not count. Of equally close names the first in byte order wins, so the order
// of names does not matter.
func Nearest(wrong string, names []string) (string, bool) {
	if len(wrong) > longestName {
		return "", false
	}
	folded := strings.ToLower(wrong)
	typed := []rune(folded)
	tolerance := (len(typed) + 1) / 3
	best, bestDistance, found := "", 0, false
	for _, name := range names {
		if name == wrong || len(name) > longestName {
			continue
		}
		candidate := strings.ToLower(name)
		d := distance(typed, []rune(candidate))
		if d > tolerance && !abbreviates(folded, candidate) && !abbreviates(candidate, folded) {
			continue
		}
		if !found || d < bestDistance || d == bestDistance && name < best {
			best, bestDistance, found = name, d, true
		}
	}
	return best, found
}

func abbreviates(short, long string) bool {
	return len(short) >= 3 && (strings.HasPrefix(long, short) || strings.HasSuffix(long, short))
}

// distance counts the insertions, deletions, substitutions and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	twoBack, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := 1; i <= len(a); i++ {
		current[0] = i
		for j := 1; j <= len(b); j++ {
			substitute := previous[j-1]
			if a[i-1] != b[j-1] {
				substitute++
			}
			current[j] = min(substitute, previous[j]+1, current[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				current[j] = min(current[j], twoBack[j-2]+1)
			}
		}
		twoBack, previous, current = previous, current, twoBack
	}
	return previous[len(b)]
}
