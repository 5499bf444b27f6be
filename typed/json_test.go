package typed_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/typed"
)

func TestFromJSONReadsExactly(t *testing.T) {
	text := []byte(`{"a\/b": "\ud83d\ude00", "odd": 9007199254740993, "floats": [1.0, 1e2, 9223372036854775808], "x": 1, "x": null, "bad": "` + "\xff" + `"}`)
	got, err := typed.DeducedParseableType.FromJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	clear(text) // the caller may reuse it
	want := map[string]any{"a/b": "😀", "odd": int64(1<<53 + 1), "floats": []any{1.0, 100.0, float64(1 << 63)}, "x": nil, "bad": "\ufffd"}
	if diff := cmp.Diff(want, got.AsValue().Unstructured()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFromJSONValidatesWithOptions(t *testing.T) {
	parser, err := typed.NewParser(`types: [{name: set, list: {elementType: {scalar: numeric}, elementRelationship: associative}}]`)
	if err != nil {
		t.Fatal(err)
	}
	set := parser.Type("set")
	if _, err := set.FromJSON([]byte(`[9007199254740992, 9007199254740993]`)); err != nil {
		t.Errorf("neighbouring integers: %v", err)
	}
	if _, err := set.FromJSON([]byte(`[1, 1]`)); err == nil || !strings.Contains(err.Error(), "duplicate entries") {
		t.Errorf("duplicates: got %v", err)
	}
	if _, err := set.FromJSON([]byte(`[1, 1]`), typed.AllowDuplicates); err != nil {
		t.Errorf("allowed duplicates: %v", err)
	}
}

func TestFromJSONRefusesWhatIsNotOneDocument(t *testing.T) {
	for text, want := range map[string]string{
		``:                                "the JSON ends",
		`a: 1`:                            "expected a value",
		`{} {}`:                           "expected the end",
		`1e999`:                           "out of range",
		strings.Repeat(`[`, 3<<20):        "levels deep",
		strings.Repeat(`{"\n":`, 3<<20/6): "levels deep",
	} {
		if _, err := typed.DeducedParseableType.FromJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}
