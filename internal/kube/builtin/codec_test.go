package builtin

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

var scalars = []any{
	nil, "", "x", "RollingUpdate", "LoadBalancer", false, true, int64(0), int64(1000), 0.0001, "1000m", "1024Ki", "0.1m",
	"2025-03-01T12:00:00Z", "2025-03-01T12:00:00.5+01:00", "YQ==", "Y\nQ==", []any{}, map[string]any{}, object.Assigned{},
}

// sample returns a value of a type, now and then with a part that is of another.
func sample(random *rand.Rand, r Release, t *Type, depth int) any {
	switch t.Named {
	case "":
	case schemaType + "OrArray", schemaType + "OrBool", schemaType + "OrStringArray":
		t = r.Named(schemaType)
	default:
		t = r.Named(t.Named)
	}
	switch {
	case depth > 12 || random.IntN(12) == 0 || t.Scalar != "":
	case t.List != nil:
		return []any{sample(random, r, t.List.Element, depth+1), sample(random, r, t.List.Element, depth+2)}
	case t.Map != nil:
		v := fields{}
		if t.Map.Element != nil {
			v["cpu"] = sample(random, r, t.Map.Element, depth+1)
		} else if random.IntN(10) == 0 {
			v["undeclared"] = ""
		}
		for i := range t.Map.Fields {
			if field := &t.Map.Fields[i]; random.IntN(len(t.Map.Fields)) < 4 {
				v[field.Name] = sample(random, r, &field.Type, depth+1)
			}
		}
		return v
	}
	return object.Clone(scalars[random.IntN(len(scalars))])
}

func TestCodecsDecodeAsTheDefinitionDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, r := range []Release{Oldest, Newest} {
		for name := range editionsByName() {
			if !definition(r).isStruct(name) {
				continue
			}
			if want, got := definition(r).Zero(name), r.Zero(name); !reflect.DeepEqual(want, got) {
				t.Errorf("the zero of %s in %s (-definition +codec):\n%s", name, r, cmp.Diff(want, got))
			}
			for range 20 {
				sent, isMap := sample(random, r, &Type{Named: name}, 0).(fields)
				if !isMap {
					continue
				}
				want, got := object.Clone(sent), object.Clone(sent)
				definition(r).roundTrip(&Type{Named: name}, want)
				definition(r).fill(&Type{Named: name}, want)
				if r.Decode(name, got); !reflect.DeepEqual(want, got) {
					t.Fatalf("%s in %s, of %v (-definition +codec):\n%s", name, r, sent, cmp.Diff(want, got))
				}
			}
		}
	}
}
