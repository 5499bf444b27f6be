package managedfields

import (
	"cmp"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/typed"
)

// Server predicts what an API server stores. The zero Server knows the built-in
// kinds and uses the system clock.
//
// It predicts defaults, the admission that needs no other object, and the refusals
// that a merge can bring about. It does not predict webhooks, CEL rules, or the checks
// of single values in built-in kinds. It assigns no uid, resourceVersion, generation
// or creationTimestamp: those keep their live values, except that an EndpointSlice which is
// sent with deprecatedTopology gets the next generation.
//
// It follows the newest release of Kubernetes, unless the catalog names another: see
// [openapi.Catalog.WithKubernetesVersion].
type Server struct {
	// Catalog holds the schemas. If nil, it is [openapi.Builtin].
	Catalog *openapi.Catalog
	// Now is the clock for the times of entries. If nil, it is [time.Now].
	Now func() time.Time
	// Convert, if set, stands in for a conversion webhook, or for the server's
	// conversion of a built-in kind. Without it, only apiVersion changes.
	Convert ConvertFunc
	// Corrected selects the corrected mode of the merge package, whose results
	// differ from a real server's where those are faulty.
	Corrected bool
}

// ConvertFunc returns obj at another apiVersion. It may change obj, which
// may be a part of a whole one. It is called from each goroutine that uses the
// [Server].
type ConvertFunc func(obj map[string]any, apiVersion string) (map[string]any, error)

// Request is one write.
type Request struct {
	// Live is the object that the server holds, with its managedFields. It is
	// nil if the request creates the object.
	Live map[string]any
	// Object is the manifest of an apply, or the whole new object of an update.
	// For the scale subresource it is an autoscaling/v1 Scale.
	Object  map[string]any
	Manager string
	// Force makes an apply take the fields on which it conflicts.
	Force bool
	// Subresource is "", "status" or "scale".
	Subresource string
}

// Result is what a write comes to. It shares no data with the request.
type Result struct {
	// Object is what the server stores, with its managedFields.
	Object map[string]any
	// Unchanged is true if the server accepts the write, and the live object keeps all
	// its values and owners. The generation of a custom resource may still move.
	Unchanged bool
	// Live is the live object as the server reads it, at the version of Object
	// and without managedFields. It is nil after a create.
	Live map[string]any
	// Before holds the entries that the write started from: the live ones, or
	// the before-first-apply entry that the server makes up if there are none.
	// After holds those of Object.
	Before, After []Entry
	// Forced lists the conflicts that an apply overrode, by force or because
	// the manager "kubectl" may take over from client-side apply.
	Forced []Conflict
	// Refusals says why the server refuses the write after all. If there are any,
	// it stores nothing, and Object is the one that it refuses.
	Refusals []Refusal
	// Assigned lists the fields that the server fills with values of its own, such
	// as a new Service's clusterIP. Object lacks them, and any map that they alone fill.
	Assigned []fieldpath.Path
	// Deleted is true if the write takes the last finalizer from an object that is
	// being deleted. The server answers with Object, and then has it no more.
	Deleted bool

	// NewerFields lists the live fields that the schema does not declare. Their
	// types are deduced, so what is said of them is approximate.
	NewerFields []fieldpath.Path
	// PrunedFields lists the fields that were sent but, being unknown, not stored.
	PrunedFields []fieldpath.Path
	// RefusedNulls lists the nulls in Object for which the server's validation
	// refuses the write. Each is among the Refusals too.
	RefusedNulls []fieldpath.Path
	// ApproximateVersions lists the apiVersions that the server converts to or
	// from with code, and for which only apiVersion was changed here.
	ApproximateVersions []string
	// DroppedEntries lists the entries that go because their version of a
	// built-in kind no longer exists.
	DroppedEntries []Entry
	// OwnershipError says why the ownership after an update cannot be computed.
	// The server stores the object all the same. Up to 1.36 it erases all of its
	// managedFields, and from 1.37 on it leaves them as they were.
	OwnershipError error

	kind       *openapi.Kind
	objectType typed.ParseableType // fits Object and Live, newer fields included
	owner      Entry               // the writer, with no fields
	isReset    bool                // an update has asked to erase the entries
	merged     map[string]any      // Object before defaults and the subresource's limits; it shares parts with the request

	movesGeneration bool // a custom resource gets a new one, even if storing it then undoes the change
}

// Apply predicts a server-side apply. What the server would refuse in a merged object
// is in [Result.Refusals]. What it would refuse before that is a
// [*ConflictError], [*SchemaError], [*RequestError], [*VersionError] or
// [EntryErrors]; a kind with no schema is an [*openapi.UnknownKindError].
func (s Server) Apply(request Request) (*Result, error) {
	return resultOf(s.predict(request, OperationApply))
}

// Update predicts a request that replaces the object, or creates it. An update
// never conflicts. Its other errors are those of [Server.Apply], but see
// [Result.OwnershipError].
func (s Server) Update(request Request) (*Result, error) {
	return resultOf(s.predict(request, OperationUpdate))
}

func (s Server) withDefaults() Server {
	s.Catalog = cmp.Or(s.Catalog, openapi.Builtin())
	if s.Now == nil {
		s.Now = time.Now
	}
	return s
}

func (s Server) predict(request Request, operation Operation) (*write, error) {
	w, err := s.withDefaults().newWrite(request, operation)
	if err != nil {
		return nil, err
	}
	if request.Subresource == subresourceScale {
		err = w.scale()
	} else {
		err = w.run()
	}
	if err == nil {
		err = w.store()
	}
	return w, err
}

func resultOf(w *write, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	return w.result, nil
}
