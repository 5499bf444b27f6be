package cluster_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/fieldmerge/fieldmerge/internal/cli/cluster"
	"github.com/fieldmerge/fieldmerge/selector"
)

// view is the set of objects that some watches hold to be selected.
type view struct {
	mu    sync.Mutex
	names map[string]bool
}

func (v *view) sorted() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.Sorted(maps.Keys(v.names))
}

// watchInto returns when the watches of objects have started.
func watchInto(ctx context.Context, t *rapid.T, v *view, client *cluster.Client, r selector.Resource, objects *selector.Objects) {
	for _, request := range objects.Requests(r) {
		started := make(chan error, 2)
		go func() {
			started <- client.Watch(ctx, r, request, func(event cluster.Event) {
				v.mu.Lock()
				defer v.mu.Unlock()
				switch {
				case event.Type == cluster.Started:
					started <- nil
				case event.Type == cluster.Gone:
					delete(v.names, event.Object.GetNamespace()+"/"+event.Object.GetName())
				case event.Object != nil:
					v.names[event.Object.GetNamespace()+"/"+event.Object.GetName()] = true
				}
			})
		}()
		if err := <-started; err != nil {
			t.Fatal(err)
		}
	}
}

func TestAllNamespacesAreTheUnionOfEach(t *testing.T) {
	s := newShell(t)
	names := []string{"scope-a", "scope-b"}
	namespaces := []namespace{s.newNamespace(names[0]), s.newNamespace(names[1])}
	client := must(cluster.New(cluster.Config{Kubeconfig: s.kubeconfig}))
	r := selector.Resource{Version: "v1", Plural: "configmaps", Kind: "ConfigMap", Namespaced: true}

	rapid.Check(t, func(t *rapid.T) {
		spec := selector.ObjectSpec{
			Labels:        rapid.SampledFrom([]string{"", "a", "!a", "a=x", "a!=x", "a in (x,y)"}).Draw(t, "labels"),
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"test": "scope"}},
			Fields:        rapid.SampledFrom([]string{"", "metadata.name!=o1", "metadata.namespace=scope-b"}).Draw(t, "fields"),
			Names:         rapid.SliceOfN(rapid.SampledFrom([]string{"o0", "o1"}), 0, 2).Draw(t, "names"),
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		everywhere := must(selector.NewObjects(spec))
		spec.Namespaces = names
		scopes := map[*selector.Objects]*view{everywhere: {names: map[string]bool{}}, must(selector.NewObjects(spec)): {names: map[string]bool{}}}
		for objects, v := range scopes {
			watchInto(ctx, t, v, client, r, objects)
		}

		var want []string
		for i := range 4 {
			name, label := fmt.Sprint("o", i%2), rapid.SampledFrom([]string{"a=x", "a=y", "b=x"}).Draw(t, "label")
			namespaces[i/2].set(name, "test", "k", "v", "test=scope", label)
			if everywhere.Matches(namespaces[i/2].get(name).Object) {
				want = append(want, names[i/2]+"/"+name)
			}
		}
		for objects, v := range scopes {
			var listed []string
			for object, err := range client.List(ctx, r, objects) {
				if err != nil {
					t.Fatal(err)
				}
				listed = append(listed, object.GetNamespace()+"/"+object.GetName())
			}
			slices.Sort(listed)
			for !slices.Equal(v.sorted(), want) && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			if !slices.Equal(listed, want) || ctx.Err() != nil {
				t.Fatalf("%v: listed %v, watched %v, want %v", objects.Requests(r), listed, v.sorted(), want)
			}
		}
	})
}
