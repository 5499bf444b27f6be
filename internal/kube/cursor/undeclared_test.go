package cursor_test

import (
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/testutil/random"
	"github.com/fieldmerge/fieldmerge/typed"
)

func TestUndeclaredFieldsAreFoundAsTheOrderedWalkFindsThem(t *testing.T) {
	found := 0
	for seed, g := range random.Seeds(2000) {
		described := g.Type()
		parser, err := typed.NewParser(typed.YAMLObject(described.SchemaText()))
		if err != nil {
			t.Fatal(err)
		}
		root, data := cursor.TypeOf(parser.Type(random.RootType), nil), g.Damage(g.Object(described))
		got, want := cursor.HasUndeclared(root, data)
		if got != want {
			t.Errorf("seed %d: the short cut says %t of %v", seed, got, data)
		}
		if want {
			found++
		}
	}
	if found < 20 {
		t.Errorf("only %d objects had an undeclared field", found)
	}
}
