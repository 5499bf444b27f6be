package managedfields

import (
	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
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

// statusLimits says which fields a write to a kind's status does not come to
// own, and which it does not change. The two need not agree.
type statusLimits struct {
	unowned, unchanged [][]string
}

var (
	specOnly        = [][]string{{"spec"}}
	specAndLabels   = [][]string{{"spec"}, {"metadata", "labels"}}
	specAndOwners   = [][]string{{"spec"}, {"metadata", "deletionTimestamp"}, {"metadata", "ownerReferences"}}
	specAndMetadata = [][]string{{"spec"}, {"metadata"}}
)

// builtinStatusLimits has the kinds that limit more or less than the spec. Each
// has code of its own for this in the server, and OpenAPI does not tell.
var builtinStatusLimits = map[string]statusLimits{
	"APIService":                 {unowned: specAndMetadata, unchanged: specAndMetadata},
	"CertificateSigningRequest":  {unowned: [][]string{{"spec"}, {"status", "conditions"}}, unchanged: specOnly},
	"CustomResourceDefinition":   {unowned: specAndMetadata, unchanged: specOnly},
	"Deployment":                 {unowned: specAndLabels, unchanged: specAndLabels},
	"FlowSchema":                 {unowned: specAndMetadata, unchanged: specAndMetadata},
	"Pod":                        {unowned: specAndOwners, unchanged: specAndOwners},
	"PriorityLevelConfiguration": {unowned: specAndMetadata, unchanged: specAndMetadata},
	"ResourceClaim":              {unowned: specOnly, unchanged: specAndMetadata},
	"ServiceCIDR":                {unchanged: specAndMetadata},
	"ValidatingAdmissionPolicy":  {unowned: specAndMetadata, unchanged: specAndMetadata},
	"VolumeAttachment":           {unowned: specAndMetadata, unchanged: specAndMetadata},
}

func (w *write) statusLimits() statusLimits {
	if limits, found := builtinStatusLimits[w.kind.Kind]; found && !w.kind.Custom {
		return limits
	}
	if w.kind.Custom && w.release >= statusIgnoresMetadata {
		return statusLimits{unowned: specAndMetadata}
	}
	return statusLimits{unowned: specOnly, unchanged: specOnly}
}

// guardsStatus reports whether only the status subresource writes the status.
func guardsStatus(kind *openapi.Kind) bool {
	return kind.HasSubresource(subresourceStatus) && (kind.Custom || kind.Kind != "ServiceCIDR")
}

// keepsLiveStatus reports whether the write's own status is ignored. A kubelet registers
// its Node together with the status.
func (w *write) keepsLiveStatus() bool {
	registersNode := w.live == nil && !w.kind.Custom && w.kind.Kind == "Node"
	return guardsStatus(w.kind) && w.owner.Subresource != subresourceStatus && !registersNode
}

// hasFixedSpec reports whether the spec stays as it was created, owned by nobody.
func (w *write) hasFixedSpec() bool {
	return w.kind.Kind == "CertificateSigningRequest" && !w.kind.Custom
}

// ignoreFilters returns, by version, what the write neither owns nor conflicts on.
func (w *write) ignoreFilters(owners ledger) map[fieldpath.APIVersion]fieldpath.Filter {
	if !guardsStatus(w.kind) && w.owner.Subresource != subresourceStatus {
		return nil
	}
	ignored := fieldpath.NewSet(object.Path("status"))
	if w.hasFixedSpec() {
		ignored.Insert(object.Path("spec"))
	}
	if w.owner.Subresource == subresourceStatus {
		ignored = fieldpath.NewSet()
		for _, names := range w.statusLimits().unowned {
			ignored.Insert(object.Path(names...))
		}
	}
	filter := fieldpath.NewExcludeSetFilter(ignored)
	filters := map[fieldpath.APIVersion]fieldpath.Filter{w.version(): filter}
	if !w.kind.Custom || w.release >= ignoresAtEveryVersion && w.owner.Subresource == subresourceStatus {
		for _, entry := range owners {
			filters[fieldpath.APIVersion(entry.APIVersion)] = filter
		}
	}
	return filters
}

// limitToEndpoint undoes in obj what the written endpoint may not change.
func (w *write) limitToEndpoint(obj map[string]any) map[string]any {
	switch {
	case !guardsStatus(w.kind) && w.owner.Subresource != subresourceStatus:
	case w.owner.Subresource != subresourceStatus:
		if w.keepsLiveStatus() {
			object.Restore(obj, w.live, "status")
		}
		if w.live != nil && w.hasFixedSpec() {
			object.Restore(obj, w.live, "spec")
		}
	case w.kind.Custom:
		limited := object.Clone(w.live)
		object.Restore(limited, obj, "status")
		return limited
	default:
		for _, names := range w.statusLimits().unchanged {
			object.Restore(obj, w.live, names...)
		}
	}
	return obj
}
