package managedfields

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/merge"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// NeedsApply reports whether an apply of config by manager is worth sending. Both objects
// may be of any form that [ToObject] takes, and live is nil if there is no such object.
//
// It says false only if the server would store nothing new: no value and no ownership. (For
// some such applies a server still moves the time of the manager's entry.) In
// any doubt it says true, as for a conflict, a refusal, a live object without managedFields,
// a kind without a schema, or a conversion that it cannot run. It cannot see what a webhook
// would do, nor that live comes from a cache which is behind. An error is for arguments that
// it cannot read, and comes with true.
func (s Server) NeedsApply(live, config any, manager string) (bool, error) {
	return s.needsApply(live, config, Request{Manager: manager})
}

// NeedsStatusApply is [Server.NeedsApply] for an apply to the status subresource.
func (s Server) NeedsStatusApply(live, config any, manager string) (bool, error) {
	return s.needsApply(live, config, Request{Manager: manager, Subresource: subresourceStatus})
}

func (s Server) needsApply(live, config any, request Request) (bool, error) {
	s = s.withDefaults()
	held, heldErr := goObjectOf(live)
	if len(held.content) == 0 {
		held.content = nil // An empty object is what a Get leaves when it finds none.
	}
	sent, sentErr := goObjectOf(config)
	if sentErr == nil && sent.isNil() {
		sentErr = errors.New("it is nil")
	} else if sentErr == nil {
		sentErr = sent.findKind(s.Catalog, held.kind)
	}
	if sentErr != nil {
		return true, fmt.Errorf("the configuration: %w", sentErr)
	}
	if heldErr == nil && !held.isNil() {
		heldErr = held.findKind(s.Catalog, sent.kind)
	}
	if heldErr != nil {
		return true, fmt.Errorf("the live object: %w", heldErr)
	}
	if err := checkManagerName(request.Manager); err != nil {
		return true, err
	}
	kind, err := s.Catalog.Lookup(sent.kind.APIVersion(), sent.kind.Kind)
	if held.isNil() || err != nil || kind.Source == openapi.SourceDeduced {
		return true, nil //nolint:nilerr // The server may know the kind.
	}
	if s.mergesToNothing(kind, held, sent, request) {
		return false, nil
	}
	return s.predictsAWrite(held, sent, request)
}

// predictsAWrite is the definition of NeedsApply.
func (s Server) predictsAWrite(held, sent goObject, request Request) (bool, error) {
	var liveErr, sentErr error
	request.Live, liveErr = held.unstructured()
	request.Object, sentErr = sent.unstructured()
	if err := cmp.Or(liveErr, sentErr); err != nil {
		return true, err
	}
	result, err := s.Apply(request)
	if err != nil {
		return true, nil //nolint:nilerr // The caller must hear the refusal from the server.
	}
	return !result.Unchanged || result.movesGeneration || result.ApproximateVersions != nil || result.NewerFields != nil, nil
}

// mergesToNothing is the short cut for the usual case, and reads structs where they lie. If
// the merge changes no owner, and no value but for what decoding puts back, the server's later
// steps have nothing to act on: they have all run on the live object already.
func (s Server) mergesToNothing(kind *openapi.Kind, held, sent goObject, request Request) bool {
	if held.kind != sent.kind || !kind.Served || request.Manager == upgradingManager || checkSubresource(kind, request.Subresource) != nil {
		return false
	}
	live, entries, ok := held.typedAsLive(kind)
	if !ok || slices.ContainsFunc(entries, func(e Entry) bool { return e.APIVersion != kind.APIVersion() }) {
		return false
	}
	manifest, err := sent.typed(kind)
	if err != nil {
		return false
	}
	w, owners := s.writeOf(kind, OperationApply, request), newLedger(entries)
	self, updater := w.owner.owner(), merge.Updater{IgnoreFilter: w.ignoreFilters(nil)}
	merged, managed, err := updater.Apply(live, manifest, w.version(), owners.managedFields(), self, false)
	if err != nil || len(managed) != len(entries) || !sent.hasName() {
		return false
	}
	for owner, entry := range owners {
		set := managed[owner]
		if set == nil || owner == self && !set.Set().Difference(object.Stripped).Equals(entry.Fields) || owner != self && !set.Set().Equals(entry.Fields) {
			return false
		}
	}
	if merged == nil || owners[self].Fields == nil {
		return owners[self].Fields != nil
	}
	return hasCode(kind) && w.childrenDecodeTo(cursor.TypeOf(kind.Type, nil), merged.AsValue().Unstructured(), live.AsValue().Unstructured())
}

// childrenDecodeTo reports whether decoding makes each part of a merged container what it is in
// the live one. Only the structs that differ are decoded, such as a fieldRef without its default.
func (w *write) childrenDecodeTo(t cursor.Type, merged, live any) bool {
	switch merged := merged.(type) {
	case map[string]any:
		fields, isMap := live.(map[string]any)
		for name, v := range merged {
			if held, found := fields[name]; !found || !w.decodesTo(t.Field(name), v, held) {
				return false
			}
		}
		return isMap && len(fields) == len(merged)
	case []any:
		items, isList := live.([]any)
		return isList && slices.EqualFunc(merged, items, func(v, held any) bool { return w.decodesTo(t.Item(), v, held) })
	}
	return object.Equal(merged, live)
}

func (w *write) decodesTo(t cursor.Type, merged, live any) bool {
	if w.childrenDecodeTo(t, merged, live) {
		return true
	}
	fields, isMap := merged.(map[string]any)
	if !isMap || t.Name() == "" {
		return false
	}
	fields = object.Clone(fields)
	w.release.Decode(t.Name(), fields)
	return object.Equal(fields, live)
}
