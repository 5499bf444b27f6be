package manifest

import (
	"iter"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
)

// Object is a Kubernetes object. One from a cluster is &Object{Content: content}.
type Object struct {
	Source
	Content map[string]any
}

// ID is what makes two objects the same one, at whatever version.
type ID struct {
	Group, Kind, Namespace, Name string
}

// String returns "Deployment shop/web", or "Node a" without a namespace.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// APIVersion returns the object's apiVersion.
func (o *Object) APIVersion() string { return textAt(o.Content, "apiVersion") }

// ID returns the object's identity.
func (o *Object) ID() ID {
	group, _, found := strings.Cut(o.APIVersion(), "/")
	if !found {
		group = ""
	}
	metadata := o.metadata()
	return ID{Group: group, Kind: textAt(o.Content, "kind"), Namespace: textAt(metadata, "namespace"), Name: textAt(metadata, "name")}
}

func (o *Object) metadata() map[string]any {
	metadata, _ := o.Content["metadata"].(map[string]any)
	return metadata
}

func textAt(m map[string]any, key string) string {
	text, _ := m[key].(string)
	return text
}

// Objects yields the objects under each path in order, with Lists unpacked. An
// error, such as an object that is given twice, ends the sequence.
func (r *Reader) Objects(paths ...string) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		seen := map[ID]Source{}
		for _, path := range paths {
			for object, err := range r.objectsIn(path) {
				if err == nil {
					err = checkUnique(seen, object)
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if !yield(object, nil) {
					return
				}
			}
		}
	}
}

func (r *Reader) objectsIn(path string) iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) {
		inFolder, empty := IsFolder(path), true
		for document, err := range r.Documents(path) {
			if err != nil {
				yield(nil, err)
				return
			}
			if inFolder && isOtherFile(document.Value) {
				r.warn(errorAt(Position{File: document.file}, "skipped what is not a Kubernetes object"))
				continue
			}
			empty = false
			if !unpack(document, nil, yield) {
				return
			}
		}
		if empty && !r.AllowEmpty {
			yield(nil, errorAt(Position{File: path}, "the folder has no Kubernetes object"))
		}
	}
}

func checkUnique(seen map[ID]Source, object *Object) error {
	id := object.ID()
	if first, repeated := seen[id]; repeated && id.Name != "" {
		return object.Errorf(nil, "%s is given twice (first at %s)", id, first.Position())
	}
	seen[id] = object.Source
	return nil
}

// isOtherFile recognises what lies beside manifests in a folder: a chart's
// values, a package.json, a kustomization.
func isOtherFile(v any) bool {
	if items, ok := v.([]any); ok && len(items) > 0 {
		v = items[0]
	}
	m, _ := v.(map[string]any)
	return strings.HasPrefix(textAt(m, "apiVersion"), "kustomize.config.k8s.io/") ||
		m["kind"] == nil && m["metadata"] == nil && m["items"] == nil && m["spec"] == nil
}

// Objects yields the object that d is, or the items of a List or a JSON array.
func (d *Document) Objects() iter.Seq2[*Object, error] {
	return func(yield func(*Object, error) bool) { unpack(d, nil, yield) }
}

// unpack takes the List that d is an item of, if any.
func unpack(d *Document, list map[string]any, yield func(*Object, error) bool) bool {
	content, _ := d.Value.(map[string]any)
	items, isArray := d.Value.([]any)
	var prefix fieldpath.Path
	if isList(content) {
		items, _ = content["items"].([]any)
		prefix = fieldpath.MakePathOrDie("items")
	} else if !isArray || list != nil {
		inheritType(content, list)
		object := &Object{Source: d.Source, Content: content}
		if err := checkEnvelope(object, d.Value); err != nil {
			yield(nil, err)
			return false
		}
		return yield(object, nil)
	}
	for i, item := range items {
		source := d.At(append(prefix.Copy(), fieldpath.PathElement{Index: &i}))
		if !unpack(&Document{Source: source, Value: item}, content, yield) {
			return false
		}
	}
	return true
}

// isList tells a List from a custom resource whose kind ends in "List".
func isList(content map[string]any) bool {
	items, found := content["items"]
	_, isArray := items.([]any)
	named := textAt((&Object{Content: content}).metadata(), "name") != ""
	kind := textAt(content, "kind")
	return found && (isArray || items == nil) && (kind == "List" || strings.HasSuffix(kind, "List") && !named)
}

// inheritType completes an item of a typed list, such as a PodList.
func inheritType(item, list map[string]any) {
	kind := strings.TrimSuffix(textAt(list, "kind"), "List")
	if item == nil || kind == "" {
		return
	}
	if item["kind"] == nil {
		item["kind"] = kind
	}
	if item["apiVersion"] == nil {
		item["apiVersion"] = list["apiVersion"]
	}
}
