package packed

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
)

// Names as they stand in FieldsV1: first the plain ones, then those on the other
// side of each limit.
var (
	plainNames = []string{
		`f:`, `f:a`, `f:ab`, `f:b`, `f:<seven>`, `f:eight...`, `f:app.kubernetes.io/name`, `f:` + strings.Repeat("x", 127),
		`v:0`, `v:80`, `v:999999999999999`, `v:\"\"`, `v:\"a\"`, `v:\"<\"`,
		`k:{\"name\":\"a\"}`, `k:{\"port\":80,\"protocol\":\"TCP\"}`, `k:{\"port\":443,\"protocol\":\"TCP\"}`, `k:{\"a\":1,\"a\":2}`,
	}
	otherNames = []string{
		`.`, `x:a`, `i:1`, `f:é`, "f:\xff", `f:a\"`, `f:a\u0008`, `f:` + strings.Repeat("x", 128),
		`v:01`, `v:-1`, `v:1.5`, `v:1e-7`, `v:9007199254740993`, `v:true`, `v:[1]`, `v:\"é\u2028\"`, `v:\"a\\\"\"`,
		`v:\"` + strings.Repeat("x", 260) + `\"`, `k:{}`, `k:{\"b\":1,\"a\":2}`, `k:{\"<\":null}`, `k:{\"<\":1}`, `k:{\"a\":1,}`,
	}
)

func randomFieldsV1(r *rand.Rand, depth int) string {
	var members []string
	if r.IntN(3) == 0 {
		members = append(members, `".":{}`)
	}
	for range 1 + r.IntN(3) {
		name, below := plainNames[r.IntN(len(plainNames))], "{}"
		if r.IntN(12) == 0 {
			name = otherNames[r.IntN(len(otherNames))]
		}
		if depth > 0 && r.IntN(2) == 0 {
			below = randomFieldsV1(r, depth-1)
		}
		members = append(members, `"`+name+`":`+below)
	}
	for i := 0; depth == 1 && len(members) > 3 && i < maxUnindexed; i++ {
		members = append(members, fmt.Sprintf(`"v:%d":{}`, i))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// writeByDefinition names and escapes each label in the general way.
func writeByDefinition(s Set) string {
	var members []string
	for c := s.Entries(); c.Next(); {
		name, _ := c.BelowLabel().AppendName(nil)
		below := writeByDefinition(c.Below)
		if c.Member && c.Below != "" {
			below = `{".":{},` + below[1:]
		}
		members = append(members, fmt.Sprintf(`"%s":%s`, dialect.Current.AppendEscaped(nil, string(name)), below))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// checkPlainForms reports whether the text was read as plain.
func checkPlainForms(t *testing.T, text string) bool {
	defer func(before dialect.Dialect) { dialect.Current = before }(dialect.Current)
	got, isPlain := readPlain(text)
	for _, dialect.Current = range []dialect.Dialect{dialect.V6, dialect.V7} {
		want, _, err := new(reader).read(text)
		if isPlain && (err != nil || got != want) {
			t.Fatalf("%s is read as %q, want %q, %v", text, got, want, err)
		}
		if written, err := want.FieldsV1(); err == nil && string(written) != writeByDefinition(want) {
			t.Fatalf("%s is written as %s, want %s", text, written, writeByDefinition(want))
		}
	}
	return isPlain
}

func TestPlainFieldsV1AgreesWithTheGeneralForm(t *testing.T) {
	const texts = 3000
	r, plain := rand.New(rand.NewPCG(1, 1)), 0
	for range texts {
		text := randomFieldsV1(r, 2)
		if checkPlainForms(t, text) {
			plain++
		}
		set, _, _ := new(reader).read(text)
		checkPlainForms(t, writeByDefinition(set)) // in order, unlike the text
		cut := r.IntN(len(text))
		checkPlainForms(t, text[:cut])
		checkPlainForms(t, text[:cut]+text[cut+1:])
		checkPlainForms(t, text[:cut]+string(` {}",:\0`[r.IntN(8)])+text[cut:])
	}
	if plain < texts/4 || plain == texts {
		t.Errorf("%d of %d texts were plain, so one of the two readers is hardly tested", plain, texts)
	}
}

func FuzzPlainFieldsV1(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(randomFieldsV1(rand.New(rand.NewPCG(seed, 1)), 1))
	}
	f.Fuzz(func(t *testing.T, text string) { checkPlainForms(t, text) })
}
