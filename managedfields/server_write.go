package managedfields

import (
	"maps"
	"slices"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/builtin"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
)

// The releases from which the server behaves otherwise than 1.34.
const (
	// A write to a custom resource's status spares the managers at other versions too.
	ignoresAtEveryVersion builtin.Release = 35
	// It owns nothing in the metadata either.
	statusIgnoresMetadata builtin.Release = 36
	// An update whose ownership cannot be computed keeps the live entries.
	keepsEntriesOnFailure builtin.Release = 37
	// A write to the scale leaves the replicas field in the entry of an updater who keeps
	// it, if that is at the version of the request.
	scaleKnowsUpdaters builtin.Release = 38
)

// write is one request on its way through the server: it is checked
// (server_request.go), merged and given its ownership (server_apply.go,
// server_update.go, server_scale.go), and stored (server_store.go).
type write struct {
	server          Server
	release         builtin.Release
	kind            *openapi.Kind
	owner           Entry
	force           bool
	now             time.Time
	namespace, name string

	// No step changes these two: the object is the caller's, and live is the result's.
	object      map[string]any    // as sent
	live        map[string]any    // without managedFields; nil for a create
	typedLive   *typed.TypedValue // nil until live has been parsed
	liveEntries []Entry
	damaged     error // the live entries that could not be read

	// needsDefaults is set by an apply whose merge differs from the live object.
	needsDefaults bool
	// lastMerge is the merge of an apply.
	lastMerge struct {
		live, manifest, merged *typed.TypedValue
		owners                 ledger
	}

	versions *versionConverter
	result   *Result
}

func (s Server) writeOf(kind *openapi.Kind, operation Operation, request Request) *write {
	owner := Entry{Manager: request.Manager, Operation: operation, APIVersion: kind.APIVersion(), Subresource: request.Subresource}
	result := &Result{kind: kind, objectType: kind.Type, owner: owner}
	return &write{
		server:   s,
		release:  builtin.Nearest(s.Catalog.KubernetesVersion()),
		kind:     kind,
		owner:    owner,
		force:    request.Force,
		now:      s.Now().UTC().Truncate(time.Second),
		versions: &versionConverter{server: s, kind: kind, result: result},
		result:   result,
	}
}

// run sets the result's merged object and its entries.
func (w *write) run() error {
	if w.owner.Operation == OperationApply {
		return w.apply()
	}
	return w.update()
}

// emptyObject is what the server takes for the live object of a create. That of
// a built-in kind already has every struct that is not behind a pointer.
func (w *write) emptyObject() map[string]any {
	empty := map[string]any{}
	if name := w.kind.Type.TypeRef.NamedType; name != nil && w.kind.Source != openapi.SourceMergeSchema {
		empty = w.release.Zero(*name)
		cursor.RemoveUndeclared(cursor.TypeOf(w.kind.Type, nil), empty, nil) // the schema may be an older server's
	}
	empty["apiVersion"], empty["kind"] = w.kind.APIVersion(), w.kind.Kind
	return empty
}

// parseLive returns the object that the write starts from.
func (w *write) parseLive() (*typed.TypedValue, error) {
	switch {
	case w.typedLive != nil:
		return w.typedLive, nil
	case w.live == nil:
		return w.parse(w.emptyObject(), true)
	}
	return w.parse(w.live, true)
}

// parse types an object that may have been stored, and so may repeat list keys.
func (w *write) parse(obj map[string]any, isLive bool) (*typed.TypedValue, error) {
	parsed, err := w.result.objectType.FromUnstructured(obj, typed.AllowDuplicates)
	if err != nil {
		return nil, w.schemaError(err, isLive)
	}
	return parsed, nil
}

func (w *write) schemaError(err error, isLive bool) error {
	return &SchemaError{Kind: w.kind.GroupVersionKind, Namespace: w.namespace, Name: w.name, Live: isLive, Err: err}
}

func (w *write) updater(owners ledger) *merge.Updater {
	builder := merge.UpdaterBuilder{Converter: w.versions, IgnoreFilter: w.ignoreFilters(owners), Corrected: w.server.Corrected}
	return builder.BuildUpdater()
}

func (w *write) version() fieldpath.APIVersion { return fieldpath.APIVersion(w.owner.APIVersion) }

// ledger holds entries by the identity of their owner.
type ledger map[string]Entry

// newLedger keeps the last of the entries that have the same owner.
func newLedger(entries []Entry) ledger {
	owners := make(ledger, len(entries))
	for _, entry := range entries {
		owners[entry.owner()] = entry
	}
	return owners
}

func (l ledger) managedFields() fieldpath.ManagedFields {
	managed := make(fieldpath.ManagedFields, len(l))
	for owner, entry := range l {
		managed[owner] = fieldpath.NewVersionedSet(entry.Fields, fieldpath.APIVersion(entry.APIVersion), entry.Operation == OperationApply)
	}
	return managed
}

// withSets returns the entries with the sets that the engine left them.
func (l ledger) withSets(managed fieldpath.ManagedFields) ledger {
	updated := make(ledger, len(l))
	for owner, entry := range l {
		if set := managed[owner]; set != nil {
			entry.Fields = set.Set()
			updated[owner] = entry
		}
	}
	return updated
}

// entries returns the entries that own something, in the server's order.
func (l ledger) entries() []Entry {
	var entries []Entry
	for _, owner := range slices.Sorted(maps.Keys(l)) {
		if !l[owner].Fields.Empty() {
			entries = append(entries, l[owner])
		}
	}
	SortEntries(entries)
	return entries
}

// asObject shares its parts with the objects that v was made of.
func asObject(v *typed.TypedValue) map[string]any {
	obj, _ := v.AsValue().Unstructured().(map[string]any)
	if obj == nil {
		return map[string]any{}
	}
	return obj
}
