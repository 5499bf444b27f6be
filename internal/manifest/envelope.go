package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// checkEnvelope checks what every command relies on: the type and the identity.
func checkEnvelope(o *Object, whole any) error {
	if o.Content == nil {
		return notAMap(o, nil, "a Kubernetes object", whole)
	}
	if _, found := o.Content["items"]; found && o.Content["kind"] == nil {
		return o.Errorf(nil, "the document has items but no kind; kubectl writes the kind last, so is the file truncated?")
	}
	if o.Content["kind"] == "List" {
		return o.Errorf(nil, "the List has no list of items")
	}
	for _, name := range []string{"kind", "apiVersion"} {
		if err := checkText(o, o.Content, true, name); err != nil {
			return err
		}
	}
	metadata := object.Map(o.Content, "metadata")
	if v := o.Content["metadata"]; metadata == nil && v != nil {
		return notAMap(o, fieldpath.MakePathOrDie("metadata"), "a map for metadata", v)
	}
	if err := checkText(o, metadata, metadata["generateName"] == nil, "metadata", "name"); err != nil {
		return err
	}
	return checkText(o, metadata, false, "metadata", "namespace")
}

// checkText checks the field of parent that path ends in.
func checkText(o *Object, parent map[string]any, required bool, path ...string) error {
	name := path[len(path)-1]
	v := parent[name]
	text, isText := v.(string)
	if text != "" || !required && (isText || v == nil) {
		return nil
	}
	at := object.Path(path...)
	if !isText && v != nil {
		return o.Errorf(at, "%s must be a string, but YAML reads it as %s; quote it", strings.Join(path, "."), object.ShapeOf(v))
	}
	for _, key := range slices.Sorted(maps.Keys(parent)) {
		if key != name && strings.EqualFold(strings.TrimSpace(key), name) {
			at[len(at)-1].FieldName = &key
			return o.Errorf(at, "the object has no %s, but it has %q", strings.Join(path, "."), key)
		}
	}
	return o.Errorf(at, "the object has no %s", strings.Join(path, "."))
}

func notAMap(o *Object, path fieldpath.Path, want string, got any) error {
	if text, ok := got.(string); ok {
		first, _, _ := strings.Cut(text, " ")
		if key := keyWithoutSpace.FindStringSubmatch(first); key != nil {
			return &Error{Position: o.At(path).Position(), Err: missingSpace(key[1])}
		}
		return o.Errorf(path, "expected %s, found text", want)
	}
	return o.Errorf(path, "expected %s, found %s", want, object.ShapeOf(got))
}
