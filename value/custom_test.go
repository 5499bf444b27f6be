package value_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/value"
)

// Implementations of the interfaces that the package does not know.
type (
	foreignValue struct{ value.Value }
	foreignMap   struct{ value.Map }
	foreignList  struct{ value.List }
)

func (v foreignValue) AsMap() value.Map   { return foreignMap{v.Value.AsMap()} }
func (v foreignValue) AsList() value.List { return foreignList{v.Value.AsList()} }

func TestOtherImplementationsAreRead(t *testing.T) {
	for seed, g := range random.Seeds(300) {
		a, b := of(g.Untyped()), of(g.Untyped())
		results := func(v value.Value) list {
			text, err := value.ToJSON(v)
			results := list{value.Compare(v, b), value.Equals(v, a), value.ToString(v), string(text), err}
			switch {
			case v.IsMap() && b.IsMap():
				results = append(results, value.MapCompare(v.AsMap(), b.AsMap()), a.AsMap().Equals(v.AsMap()))
			case v.IsList() && b.IsList():
				results = append(results, value.ListCompare(v.AsList(), b.AsList()), a.AsList().Equals(v.AsList()))
			}
			return results
		}
		if diff := cmp.Diff(results(a), results(foreignValue{a})); diff != "" {
			t.Fatalf("seed %d (-ours +wrapped):\n%s", seed, diff)
		}
	}
}
