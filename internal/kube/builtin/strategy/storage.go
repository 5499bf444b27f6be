package strategy

import "github.com/fieldmerge/fieldmerge/internal/kube/object"

// protect keeps a new object from going while it is in use.
func protect(w Write, finalizer string) {
	if w.isCreate() {
		appendOnce(w.Object, finalizer, "metadata", "finalizers")
	}
}

func prepareVolume(w Write) {
	protect(w, "kubernetes.io/pv-protection")
	if w.isCreate() {
		object.Set(w.Object, assigned, "status", "lastPhaseTransitionTime")
	}
}

// prepareClaim makes dataSource and dataSourceRef agree.
func prepareClaim(w Write) {
	protect(w, "kubernetes.io/pvc-protection")
	spec, live := w.specs()
	source := object.Map(spec, "dataSource")
	isClaim := source["kind"] == "PersistentVolumeClaim" && object.IsEmpty(source["apiGroup"])
	isSnapshot := source["kind"] == "VolumeSnapshot" && source["apiGroup"] == "snapshot.storage.k8s.io"
	switch reference := object.Map(spec, "dataSourceRef"); {
	case reference == nil && !isClaim && !isSnapshot && live["dataSource"] == nil:
		delete(spec, "dataSource")
	case reference == nil && source != nil:
		spec["dataSourceRef"] = object.Clone(source)
	case reference != nil && source == nil && object.IsEmpty(reference["namespace"]):
		spec["dataSource"] = object.Clone(reference)
		object.Delete(spec, "dataSource", "namespace")
	}
}
