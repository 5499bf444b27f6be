package term

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
)

func TestYAMLLayout(t *testing.T) {
	got := YAML(map[string]any{
		"list":  []any{map[string]any{"a": "100m", "b": []any{[]any{"no", "1.10"}}}, map[string]any{}},
		"map":   map[string]any{`k:{"name":"a"}`: map[string]any{".": map[string]any{}}},
		"text":  "one\n\ntwo\n",
		"words": []any{"--flag", "nginx:1.27", "10.0.0.1", nil},
	})
	want := `list:
- a: 100m
  b:
  - - "no"
    - "1.10"
- {}
map:
  k:{"name":"a"}:
    .: {}
text: |
  one

  two
words:
- --flag
- nginx:1.27
- 10.0.0.1
- null
`
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Error(diff)
	}
}

// FuzzOutputReadsBack puts a string in every position, and reads the output with
// our reader and with kubectl's.
func FuzzOutputReadsBack(f *testing.F) {
	for _, seed := range []string{
		"", " ", "no", "On", "y", "~", "null", "1.10", "1e3", "0755", "0x1F", "0o7", "0b1", "1_000", "+1", ".5", "-.inf", ".NaN",
		"1:30", "2026-01-02", "2026-01-02T03:04:05Z", "<<", "=", "-", "- a", "---", "...", ".", "a: b", "a:", "a #b", "#", "*a", "&a",
		"!a", "|", ">", "%", "@", "'", `"`, "[a]", "{a}", "a,b", "? a", "a\nb", "a\nb\n", "a\n\n", "\na", " a\nb", "a\n b\n", "a\n---\nb",
		"a\r\nb", "\t", "a\n\tb", "\x00", "\x1b[0m", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "日本", "😀", "\U000e0001",
		strings.Repeat("long ", 300),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if !utf8.ValidString(s) {
			t.Skip("the reader lets no such string in")
		}
		want := map[string]any{
			"value":   s,
			"nested":  []any{s, []any{s}, map[string]any{s: map[string]any{s: []any{s}}}},
			"numbers": []any{int64(-1 << 63), int64(1<<53 + 1), 1.5, 1e21, 1.5e-7},
		}
		for _, text := range [][]byte{YAML(want), JSON(want), []byte(Inline(want))} {
			if !isPrintable(strings.ReplaceAll(string(text), "\n", "")) {
				t.Errorf("control characters in %q", text)
			}
			documents, err := manifest.Parse("output", text)
			if err != nil {
				t.Fatalf("%v in\n%s", err, text)
			}
			if diff := cmp.Diff(want, documents[0].Value); diff != "" {
				t.Errorf("%s in\n%s", diff, text)
			}
		}
		var theirs map[string]any
		check(t, utilyaml.Unmarshal(YAML(want), &theirs))
		if diff := cmp.Diff(want, theirs); diff != "" {
			t.Errorf("kubectl's reading: %s", diff)
		}
	})
}
