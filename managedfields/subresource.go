package managedfields

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
)

const (
	subresourceStatus = "status"
	subresourceScale  = "scale"
)

func checkSubresource(kind *openapi.Kind, subresource string) error {
	switch {
	case subresource == "":
		return nil
	case subresource != subresourceStatus && subresource != subresourceScale:
		return refuse(statusBadRequest, nil, "subresource %q cannot be predicted; only status and scale can", subresource)
	case !kind.HasSubresource(subresource):
		return refuse(statusNotFound, nil, "the %s schema of %s has no %s subresource", kind.Source, kind.GroupVersionKind, subresource)
	case subresource == subresourceScale && kind.ReplicasPath == nil:
		return refuse(statusBadRequest, nil, "OpenAPI does not say which field of %s is scaled; give its CustomResourceDefinition", kind.GroupVersionKind)
	}
	return nil
}

// statusLimits says what a write to a built-in kind's status cannot do, beyond
// changing or owning the spec. Each kind has code of its own for this in the
// server, and OpenAPI does not tell.
type statusLimits struct {
	unowned, unchanged [][]string
}

var (
	labelsOnly    = [][]string{{"metadata", "labels"}}
	podLifecycle  = [][]string{{"metadata", "deletionTimestamp"}, {"metadata", "ownerReferences"}}
	wholeMetadata = [][]string{{"metadata"}}

	builtinStatusLimits = map[string]statusLimits{
		"Deployment":                 {unowned: labelsOnly, unchanged: labelsOnly},
		"Pod":                        {unowned: podLifecycle, unchanged: podLifecycle},
		"APIService":                 {unowned: wholeMetadata, unchanged: wholeMetadata},
		"CustomResourceDefinition":   {unowned: wholeMetadata, unchanged: wholeMetadata},
		"FlowSchema":                 {unowned: wholeMetadata, unchanged: wholeMetadata},
		"PriorityLevelConfiguration": {unowned: wholeMetadata, unchanged: wholeMetadata},
		"ValidatingAdmissionPolicy":  {unowned: wholeMetadata, unchanged: wholeMetadata},
		"VolumeAttachment":           {unowned: wholeMetadata, unchanged: wholeMetadata},
	}
)

// ignoreFilters returns, by version, what the write neither owns nor conflicts on.
func (w *write) ignoreFilters(owners ledger) map[fieldpath.APIVersion]fieldpath.Filter {
	if !w.kind.HasSubresource(subresourceStatus) {
		return nil
	}
	ignored := fieldpath.NewSet(namesPath("status"))
	if w.owner.Subresource == subresourceStatus {
		ignored = fieldpath.NewSet(namesPath("spec"))
		if !w.kind.Custom {
			for _, names := range builtinStatusLimits[w.kind.Kind].unowned {
				ignored.Insert(namesPath(names...))
			}
		}
	}
	filter := fieldpath.NewExcludeSetFilter(ignored)
	filters := map[fieldpath.APIVersion]fieldpath.Filter{w.version(): filter}
	// A custom resource's managers at other versions are not spared.
	if !w.kind.Custom {
		for _, entry := range owners {
			filters[fieldpath.APIVersion(entry.APIVersion)] = filter
		}
	}
	return filters
}

// limitToEndpoint undoes in object what the written endpoint may not change.
func (w *write) limitToEndpoint(object map[string]any) map[string]any {
	switch {
	case !w.kind.HasSubresource(subresourceStatus):
	case w.owner.Subresource != subresourceStatus:
		// A kubelet registers its Node together with the status.
		if w.live != nil || w.kind.Custom || w.kind.Kind != "Node" {
			restoreField(object, w.live, "status")
		}
	case w.kind.Custom:
		limited := tree.Clone(w.live)
		restoreField(limited, object, "status")
		return limited
	default:
		restoreField(object, w.live, "spec")
		for _, names := range builtinStatusLimits[w.kind.Kind].unchanged {
			restoreField(object, w.live, names...)
		}
	}
	return object
}

// restoreField makes one field of object what it is in source.
func restoreField(object, source map[string]any, names ...string) {
	if v, found := tree.Get(source, names...); found {
		tree.Set(object, tree.Clone(v), names...)
	} else {
		tree.Delete(object, names...)
	}
}
