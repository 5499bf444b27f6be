package term

import (
	"strings"
	"testing"
)

func TestFold(t *testing.T) {
	for line, want := range map[string]string{
		"short":                                 "short",
		"  - one two three four five six seven": "  - one two three four|  five six seven",
		"  ~ .spec.template.spec.containers[a].image": "  ~ .spec.template.spec|  .containers[a].image",
		`image "registry.example/team/application:1"`: `image "registry.example/|  team/application:1"`,
		strings.Repeat("a", 30):                       strings.Repeat("a", 24) + "|  aaaaaa",
		strings.Repeat("語", 13):                       strings.Repeat("語", 12) + "|  語",
		"\x1b[31mone two three four five\x1b[0m six":  "\x1b[31mone two three four five\x1b[0m|  six",
	} {
		if got := strings.Join(Fold(line, "  ", 24), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if whole := Fold(line, "  ", 0); len(whole) != 1 {
			t.Errorf("without a width, got %q", whole)
		}
	}
}
