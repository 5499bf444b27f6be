package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Operation is the kind of request by which a manager came to own fields.
type Operation string

// The operations. A create, and a patch that is no apply, count as updates.
const (
	OperationApply  Operation = "Apply"
	OperationUpdate Operation = "Update"
)

const fieldsType = "FieldsV1"

// Entry is one item of metadata.managedFields.
type Entry struct {
	Manager   string
	Operation Operation
	// APIVersion is the version in whose schema the paths of Fields are.
	APIVersion string
	// Subresource is "" for a write to the main resource.
	Subresource string
	// Time is when the manager last changed the object, or zero if absent.
	Time   time.Time
	Fields *fieldpath.Set
}

// SameOwner reports whether the server takes two entries for the same owner.
// An applier is known by its name and subresource, an updater also by its version.
func (e Entry) SameOwner(other Entry) bool {
	return e.sameWriter(other) && (e.Operation == OperationApply || e.APIVersion == other.APIVersion)
}

// sameWriter is SameOwner at whatever API version.
func (e Entry) sameWriter(other Entry) bool {
	return e.Manager == other.Manager && e.Operation == other.Operation && e.Subresource == other.Subresource
}

var identitySpelling = jsonwire.Spelling{EscapesHTML: true, ShortEscapes: true}

// owner returns the entry's identity in the server's own encoding, whose order
// is that of the managers in a conflict message.
func (e Entry) owner() string {
	if e.Operation == OperationApply {
		e.APIVersion = ""
	}
	text := append(make([]byte, 0, 128), '{')
	for _, field := range [][2]string{{"manager", e.Manager}, {"operation", string(e.Operation)}, {"apiVersion", e.APIVersion}, {"subresource", e.Subresource}} {
		if field[1] == "" {
			continue
		}
		if len(text) > 1 {
			text = append(text, ',')
		}
		text = identitySpelling.AppendString(append(identitySpelling.AppendString(text, field[0]), ':'), field[1])
	}
	return string(append(text, '}'))
}

// String names the owner as a conflict message does:
// "autoscaler" with subresource "scale" using apps/v1.
func (e Entry) String() string {
	text := strconv.Quote(e.Manager)
	if e.Subresource != "" {
		text += " with subresource " + strconv.Quote(e.Subresource)
	}
	if e.Operation == OperationUpdate {
		text += " using " + e.APIVersion
	}
	return text
}

// SortEntries puts entries in the server's order: appliers first, then by time,
// manager, version and subresource.
func SortEntries(entries []Entry) {
	seconds := func(e Entry) int64 {
		if e.Time.IsZero() {
			return 0
		}
		return e.Time.Unix()
	}
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(
			cmp.Compare(a.Operation, b.Operation),
			cmp.Compare(seconds(a), seconds(b)),
			cmp.Compare(a.Manager, b.Manager),
			cmp.Compare(a.APIVersion, b.APIVersion),
			cmp.Compare(a.Subresource, b.Subresource),
		)
	})
}

func sortedByOwner(entries []Entry) []Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.APIVersion, b.APIVersion))
	})
}

// Entries reads an object's managedFields, in their stored order. If some are
// damaged, it returns the sound ones together with an [EntryErrors]. As on the
// server, list keys above 2^53 are rounded.
func Entries(obj map[string]any) ([]Entry, error) {
	stored, _ := object.Get(obj, "metadata", "managedFields")
	items, isList := stored.([]any)
	if stored != nil && !isList {
		return nil, EntryErrors{{Index: -1, Err: errors.New("expected a list")}}
	}
	var entries []Entry
	var damaged EntryErrors
	for i, item := range items {
		if entry, err := decodeEntry(item); err != nil {
			damaged = append(damaged, &EntryError{Index: i, Manager: entry.Manager, Err: err})
		} else {
			entries = append(entries, entry)
		}
	}
	if damaged != nil {
		return entries, damaged
	}
	return entries, nil
}

func decodeEntry(item any) (Entry, error) {
	fields, isMap := item.(map[string]any)
	if !isMap {
		return Entry{}, errors.New("expected a map")
	}
	entry := Entry{
		Manager:     object.String(fields, "manager"),
		Operation:   Operation(object.String(fields, "operation")),
		APIVersion:  object.APIVersion(fields),
		Subresource: object.String(fields, "subresource"),
		Fields:      &fieldpath.Set{},
	}
	for _, name := range []string{"manager", "operation", "apiVersion", "subresource", "time", "fieldsType"} {
		if _, isString := fields[name].(string); !isString && fields[name] != nil {
			return entry, fmt.Errorf("%s is not a string", name)
		}
	}
	if err := entry.check(); err != nil {
		return entry, err
	}
	if stored := object.String(fields, "fieldsType"); stored != fieldsType {
		return entry, fmt.Errorf("fieldsType is %q, not %s", stored, fieldsType)
	}
	if stored := object.String(fields, "time"); stored != "" {
		parsed, err := time.Parse(time.RFC3339, stored)
		if err != nil {
			return entry, fmt.Errorf("time %q is not in RFC 3339 form", stored)
		}
		entry.Time = parsed.UTC()
	}
	if fields["fieldsV1"] == nil {
		return entry, nil
	}
	set, err := readFieldsV1(fields["fieldsV1"])
	if err != nil {
		return entry, fmt.Errorf("fieldsV1: %w", err)
	}
	entry.Fields = set
	return entry, nil
}

func (e Entry) check() error {
	if e.Operation != OperationApply && e.Operation != OperationUpdate {
		return fmt.Errorf("operation is %q, not Apply or Update", e.Operation)
	}
	if e.APIVersion == "" {
		return errors.New("apiVersion is missing")
	}
	return nil
}

// WithEntries returns a copy of obj whose managedFields are the given entries,
// in the given order. Like the server, it leaves out entries that own nothing,
// and the list itself if that is empty. Of two entries with one owner and version
// a server would keep only the later, so that one gets the fields of both.
func WithEntries(obj map[string]any, entries []Entry) (map[string]any, error) {
	copied, err := object.Copy(obj)
	if err != nil {
		return nil, err
	}
	if copied == nil {
		copied = map[string]any{}
	}
	if err := setEntries(copied, joinSameOwners(entries)); err != nil {
		return nil, err
	}
	return copied, nil
}

func joinSameOwners(entries []Entry) []Entry {
	joined, earlier := slices.Clone(entries), map[Entry]*Entry{}
	for i := range joined {
		entry := &joined[i]
		if entry.Fields == nil || entry.Fields.Empty() {
			continue
		}
		identity := Entry{Manager: entry.Manager, Operation: entry.Operation, APIVersion: entry.APIVersion, Subresource: entry.Subresource}
		if first := earlier[identity]; first != nil {
			entry.Fields, first.Fields = entry.Fields.Union(first.Fields), nil
		}
		earlier[identity] = entry
	}
	return joined
}

func setEntries(obj map[string]any, entries []Entry) error {
	var items []any
	for i, entry := range entries {
		if entry.Fields == nil || entry.Fields.Empty() {
			continue
		}
		item, err := entry.encode()
		if err != nil {
			return &EntryError{Index: i, Manager: entry.Manager, Err: err}
		}
		items = append(items, item)
	}
	if items == nil {
		object.Delete(obj, "metadata", "managedFields")
	} else {
		object.Set(obj, items, "metadata", "managedFields")
	}
	return nil
}

func (e Entry) encode() (map[string]any, error) {
	if err := e.check(); err != nil {
		return nil, err
	}
	set, err := writeFieldsV1(e.Fields)
	if err != nil {
		return nil, fmt.Errorf("fieldsV1: %w", err)
	}
	item := map[string]any{"operation": string(e.Operation), "apiVersion": e.APIVersion, "fieldsType": fieldsType, "fieldsV1": set}
	if e.Manager != "" {
		item["manager"] = e.Manager
	}
	if e.Subresource != "" {
		item["subresource"] = e.Subresource
	}
	if !e.Time.IsZero() {
		item["time"] = e.Time.UTC().Format(time.RFC3339)
	}
	return item, nil
}
