package differential

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/probe"
	"github.com/fieldmerge/fieldmerge/conformance/differential/internal/reference"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
)

// shrinkPaths describes the failure of the fewest paths that still fail.
func shrinkPaths(check func() string, lists ...*[]random.Path) string {
	failure := check()
	if failure == "" {
		return ""
	}
	for _, list := range lists {
		for i := len(*list) - 1; i >= 0; i-- {
			kept := *list
			*list = slices.Delete(slices.Clone(kept), i, i+1)
			if smaller := check(); smaller != "" {
				failure = smaller
			} else {
				*list = kept
			}
		}
	}
	for _, list := range lists {
		failure += fmt.Sprintf("paths: %q\n", *list)
	}
	return failure
}

func TestSetAlgebra(t *testing.T) {
	forSeeds(t, 600, func(g *random.Generator) string {
		left, right := g.Paths(), g.Paths()
		for _, path := range left {
			if g.OneIn(2) {
				right = append(right, path[:len(path)-g.IntN(min(2, len(path)))])
			}
		}
		leftWay, rightWay := g.IntN(probe.SetWays), g.IntN(probe.SetWays)
		return shrinkPaths(func() string {
			return differ(probe.Sets(left, right, leftWay, rightWay), func() probe.Report { return reference.Sets(left, right, leftWay, rightWay) })
		}, &left, &right)
	})
}

func TestLongPaths(t *testing.T) {
	forSeeds(t, 10, func(g *random.Generator) string {
		// The paths branch off one stem, on either side of the length up to which iteration copies them.
		var stem random.Path
		var paths []random.Path
		for range 100 {
			if stem = append(stem, g.Element(false)); g.OneIn(8) {
				paths = append(paths, append(slices.Clone(stem), g.Element(false)))
			}
		}
		left, right, way := paths[len(paths)/3:], paths[:len(paths)*2/3], g.IntN(probe.SetWays)
		return differ(probe.Sets(left, right, way, 0), func() probe.Report { return reference.Sets(left, right, way, 0) })
	})
}

func TestPathElements(t *testing.T) {
	forSeeds(t, 100, func(g *random.Generator) string {
		names := make(random.Path, 2+g.IntN(random.Pick(g, 30, 30, 30, 1500)))
		for i := range names {
			names[i] = g.Element(len(names) > 32)
		}
		return differ(probe.Elements(names), func() probe.Report { return reference.Elements(names) })
	})
}

func TestMatchers(t *testing.T) {
	forSeeds(t, 1500, func(g *random.Generator) string {
		paths := append(g.Paths(), random.Path{"f:p"})
		// The reference merges matchers wrongly if they start alike.
		var prefixes []random.Path
		for i := range 1 + g.IntN(3) {
			prefix := slices.Clone(random.Pick(g, paths...))
			prefix = prefix[:1+g.IntN(len(prefix))]
			for j := range prefix {
				if g.OneIn(3) && i+j > 0 || g.OneIn(8) {
					prefix[j] = ""
				}
			}
			if !slices.ContainsFunc(prefixes, func(other random.Path) bool { return other[0] == prefix[0] || other[0] == "" || prefix[0] == "" }) {
				prefixes = append(prefixes, prefix)
			}
		}
		way := g.IntN(probe.SetWays)
		failure := shrinkPaths(func() string {
			return differ(probe.Matchers(paths, prefixes, way), func() probe.Report { return reference.Matchers(paths, prefixes, way) })
		}, &paths)
		if failure != "" {
			failure += fmt.Sprintf("prefixes: %q", prefixes)
		}
		return failure
	})
}

var fieldsV1Texts = []string{
	``, `{}`, `null`, ` { } `, `[]`, `1`, `{`, `{}{}`, `{} x`, `{"f:a":1}`, `{"f:a":null}`, `{"f:a":{},}`, `{"f:a":{".":[1,{"x":null}]}}`, `{".":{}}`,
	`{"f:a":{}} x`, `{"f:a":{},"f:b":{`, `{"f:a":{".":1e999,"x:b":[-1e999]}}`, "{\"f:\xff\":{},\"f:\xfe\":{\"f:a\":{}}}", "{\"\xff:\":{}}",
	`{"f:b":{"f:c":{},".":{}},"f:a":{},"f:":{}}`,
	`{"f:a":{"f:b":{}},"f:a":{},"f:a":{"f:c":{}}}`,
	`{"x:a":{"f:b":{}},"f:c":{"x:d":1}}`,
	`{"a":{}}`, `{"ab":{}}`, `{"":{}}`,
	`{"i:+01":{},"i:-0":{},"i:1":{"f:a":{}}}`, `{"i:1.0":{}}`, `{"i:99999999999999999999":{}}`,
	`{"k:{ \"b\" : 1.0 , \"a\" : [ ] }":{},"k:{}":{},"k:null":{},"k:{\"a\":1,\"a\":0}":{}}`,
	`{"k:{invalid json}":{}}`, `{"k:[]":{}}`, `{"k:":{}}`, `{"v:":{}}`,
	`{"v:1e400":{}}`, `{"v:-0":{},"v:1e-7":{},"v:1e21":{},"v:9007199254740993":{},"v:0.1":{}}`,
	`{"v:{\"b\":\"<\",\"a\":null}":{},"v:\"\\u2028\\ud83d\\ude00\"":{},"v:true":{}}`,
	`{"f:\u00e9\/\b\f\u001f<>&\ud83d\ude00\ud800":{}}`, "{\"f:\xff\":{},\"v:\\\"\xff\\\"\":{}}",
}

func TestReadingFieldsV1(t *testing.T) {
	for _, text := range fieldsV1Texts {
		checkText(t, []byte(text), probe.FieldsV1, reference.FieldsV1)
	}
	forSeeds(t, 2000, func(g *random.Generator) string {
		text := []byte(looseFieldsV1(g, 0))
		if difference := differ(probe.FieldsV1(text), func() probe.Report { return reference.FieldsV1(text) }); difference != "" {
			return difference + string(text)
		}
		return ""
	})
}

// looseFieldsV1 writes a set as no engine would: unsorted, with repeats, spaces
// and names of unknown kinds.
func looseFieldsV1(g *random.Generator, depth int) string {
	count := g.IntN(5 - depth)
	wide := g.Wide && depth < 2 && g.OneIn(2)
	if wide {
		count, depth = g.IntN(50), depth+1
	}
	if count == 0 {
		return random.Pick(g, "{}", "{}", "{ }", "null")
	}
	entries := make([]string, count)
	for i := range entries {
		name := g.Element(wide)
		if g.OneIn(6) {
			name = random.Pick(g, ".", ".", ".", "x:y")
		}
		quoted, _ := json.Marshal(name) // a string always has a JSON form
		entries[i] = string(quoted) + random.Pick(g, ":", ":", " :\n") + looseFieldsV1(g, depth+1)
	}
	return "{" + strings.Join(entries, ",") + "}"
}

func FuzzFieldsV1(f *testing.F) {
	for _, text := range fieldsV1Texts {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		// The JSON library of v6 lets some malformed text through.
		if _, refused := probe.FieldsV1(text)["FromJSON"].(string); onV7 || !refused || isWellFormed(text) {
			checkText(t, text, probe.FieldsV1, reference.FieldsV1)
		}
	})
}

// isWellFormed reports whether text is JSON, and so are the keys and values
// that its names hold.
func isWellFormed(text []byte) bool {
	if !json.Valid(text) {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		token, err := decoder.Token()
		if err != nil {
			return true
		}
		if name, _ := token.(string); (strings.HasPrefix(name, "k:") || strings.HasPrefix(name, "v:")) && !json.Valid([]byte(name[2:])) {
			return false
		}
	}
}

func TestReadingElements(t *testing.T) {
	for _, name := range []string{"", "f", "f:", "fa", "x:a", "i:007", "i:", "i: 1", `k:{"b":1,"a":{"d":1,"c":2}}`, "k:{", "v: [1, 2.50]", "v:nul", "v:1x", "v:1 ", "k:{}x", "k:null,", "f:\x00\xff"} {
		checkText(t, name, probe.Element, reference.Element)
	}
}
