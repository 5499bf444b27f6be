//go:build v7

package differential

import (
	"math"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/probe"
	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/reference"
	_ "github.com/fieldmerge/fieldmerge/dialect/v7"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
)

func TestWritingToAnEncoder(t *testing.T) {
	check := func(data any) string {
		return shrinkData(func() string {
			return differ(probe.Encoded(data), func() probe.Report { return reference.Encoded(data) })
		}, &data)
	}
	for _, data := range append(awkwardValues, math.NaN(), uint64(1), []any{[]string{}}) {
		if failure := check(data); failure != "" {
			t.Error(failure)
		}
	}
	forSeeds(t, 1000, func(g *random.Generator) string { return check(g.Untyped()) })
}

// v6 writes these as null in a path, where the engine differs on purpose.
func TestWritingNilContainers(t *testing.T) {
	for _, data := range []any{[]any(nil), map[string]any(nil), []any{[]any(nil), map[string]any{"a": map[string]any(nil)}}} {
		if difference := differ(probe.Written(data), func() probe.Report { return reference.Written(data) }); difference != "" {
			t.Errorf("%#v: %s", data, difference)
		}
	}
}

func TestReadingFromADecoder(t *testing.T) {
	for _, text := range append(jsonTexts, `{}`, `[]`, `{"b":1,"a":{"c":9007199254740993}}`, `{"a":1e999}`, `{"a":`, "{\"\xff\":1}") {
		checkText(t, []byte(text), probe.Decoded, reference.Decoded)
	}
}
