package cluster

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/cluster/undo"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// A server answers 200 to a patch of managedFields even where it stores something else.
// This file tells that from its answer to a dry run.

// largestObject is etcd's default limit of 1.5 MiB on a request, less room for the key.
const largestObject = 1536<<10 - 2<<10

// digest stands for the values of an object, so that a batch need not hold them.
type digest [sha256.Size]byte

func digestOf(obj map[string]any) digest {
	text, _ := json.Marshal(object.WithoutManagedFields(obj, "resourceVersion")) // It was decoded from JSON.
	return sha256.Sum256(text)
}

var (
	errValuesChange = errors.New("the server changes values")
	errErases       = errors.New("the server erases all managedFields on a write, as it does when an object does not fit its schema or an entry's version is gone")
)

// changedPaths names what differs between an object and the server's answer to its patch.
func changedPaths(before, answer *unstructured.Unstructured) string {
	var paths []string
	for _, d := range managedfields.Diff(before.Object, answer.Object, managedfields.DiffOptions{}) {
		paths = append(paths, fieldpath.FormatPath(d.Path()))
	}
	if paths == nil {
		return "its metadata"
	}
	return words.Some(paths, 3)
}

// checkAnswer requires the object as it was, with every claim of the change.
func checkAnswer(c change, answer *unstructured.Unstructured) error {
	stored := object.ManagedFields(answer.Object)
	switch {
	case len(stored) == 0 && len(c.After) > 0:
		return errErases
	case digestOf(answer.Object) != c.values:
		return errValuesChange
	case sameClaims(stored, c.After):
		return nil
	case sameClaims(stored, c.Before):
		return errors.New("the server does not accept the new managedFields")
	}
	// It may spell the entries in its own way, or make a claim to a part one to the whole.
	wanted, _ := managedfields.Entries(c.ObjectWith(c.After)) // A server that got damaged ones keeps the old.
	kept, _ := managedfields.Entries(answer.Object)
	for _, entry := range wanted {
		var owned cursor.Owned
		if at := slices.IndexFunc(kept, entry.SameOwner); at >= 0 {
			owned.Inside = kept[at].Fields
		}
		for path := range entry.Fields.All() {
			if !owned.Covers(path) {
				return fmt.Errorf("the server takes %s from %s on a write", fieldpath.FormatPath(path), entry)
			}
		}
	}
	return nil
}

// checkSize refuses to make an object too large for etcd. A dry run does not meet that limit,
// and at it the server tries again without any managedFields.
func checkSize(record undo.Record, answer *unstructured.Unstructured) error {
	if jsonSize(record.After) <= jsonSize(record.Before) || jsonSize(answer.Object) <= largestObject {
		return nil
	}
	// A built-in kind is stored as protobuf, which is smaller.
	typed, err := scheme.Scheme.New(answer.GroupVersionKind())
	if sized, isProtobuf := typed.(interface{ Size() int }); err == nil && isProtobuf {
		if runtime.DefaultUnstructuredConverter.FromUnstructured(answer.Object, typed) == nil && sized.Size() <= largestObject {
			return nil
		}
	}
	return errors.New("the new managedFields would take the object past etcd's limit of 1.5 MiB, at which the server erases them all")
}

func jsonSize(v any) int {
	text, _ := json.Marshal(v) // It was decoded from JSON.
	return len(text)
}

// sameClaims reports whether two lists of entries differ at most in their order
// and times. It takes them as they are stored, since some may be damaged.
func sameClaims(a, b []any) bool {
	claims := func(entries []any) (texts []string) {
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			text, _ := json.Marshal([]any{fields["manager"], fields["operation"], fields["subresource"], fields["apiVersion"], fields["fieldsV1"]})
			texts = append(texts, string(text))
		}
		return slices.Sorted(slices.Values(texts))
	}
	return slices.Equal(claims(a), claims(b))
}
