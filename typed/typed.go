package typed

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/link"
	"github.com/fieldmerge/fieldmerge/internal/engine/packed"
	"github.com/fieldmerge/fieldmerge/internal/engine/shape"
	"github.com/fieldmerge/fieldmerge/internal/engine/walk"
	"github.com/fieldmerge/fieldmerge/schema"
	"github.com/fieldmerge/fieldmerge/value"
)

// ValidationOptions relax one validation.
type ValidationOptions int

const (
	// AllowDuplicates accepts items of an associative list that have the same
	// identity, as stored objects may.
	AllowDuplicates ValidationOptions = iota
)

// A TypedValue is a value with its type.
type TypedValue struct { //nolint:revive // The name is part of the API.
	value    value.Value
	typeRef  schema.TypeRef
	schema   *schema.Schema
	compiled *shape.Type
	facts    walk.Facts
}

// AsTyped gives v a type, and fails if it does not fit. Operations see later
// writes to the data, but trust that it still fits.
func AsTyped(v value.Value, s *schema.Schema, typeRef schema.TypeRef, opts ...ValidationOptions) (*TypedValue, error) {
	return AsTypedUnvalidated(v, s, typeRef).validated(opts)
}

func (tv *TypedValue) validated(opts []ValidationOptions) (*TypedValue, error) {
	problems, facts := walk.Validate(tv.node(), tv.compiled, slices.Contains(opts, AllowDuplicates))
	if len(problems) > 0 {
		return nil, errorsOf(problems)
	}
	tv.facts = facts
	return tv, nil
}

// AsTypedUnvalidated gives v a type without checking it. Operations treat a
// container of the wrong kind as empty. Prefer [AsTyped], which is cheap.
func AsTypedUnvalidated(v value.Value, s *schema.Schema, typeRef schema.TypeRef) *TypedValue {
	return &TypedValue{value: v, typeRef: typeRef, schema: s, compiled: shape.Of(s, typeRef)}
}

func init() {
	walk.ObjectOf = func(typedValue any) walk.Object { return typedValue.(*TypedValue).object() }
	walk.Holding = func(typedValue, data any, facts walk.Facts) any {
		held := typedValue.(*TypedValue).holding(data)
		held.facts = facts
		return held
	}
}

func (tv *TypedValue) object() walk.Object {
	return walk.Object{Node: tv.node(), Type: tv.shape(), Facts: tv.facts}
}

func (tv *TypedValue) node() datum.Node {
	if tv.value == nil {
		return datum.Of(nil)
	}
	return link.NodeOf(tv.value)
}

func (tv *TypedValue) shape() *shape.Type {
	if tv.compiled == nil {
		return shape.Undeclared // the zero TypedValue
	}
	return tv.compiled
}

// holding returns other data of the same type, in one allocation.
func (tv *TypedValue) holding(data any) *TypedValue {
	both := &struct {
		typed TypedValue
		view  link.View
	}{TypedValue{typeRef: tv.typeRef, schema: tv.schema, compiled: tv.compiled}, link.View{Node: datum.Of(data)}}
	both.typed.value = link.ValueOf(&both.view).(value.Value)
	return &both.typed
}

func setOf(content packed.Set) *fieldpath.Set { return link.Unpack(content).(*fieldpath.Set) }

// AsValue returns the value without its type.
func (tv TypedValue) AsValue() value.Value { return tv.value }

// TypeRef returns the type.
func (tv TypedValue) TypeRef() schema.TypeRef { return tv.typeRef }

// Schema returns the schema in which the type is resolved.
func (tv TypedValue) Schema() *schema.Schema { return tv.schema }

// Empty returns null with the same type.
func (tv TypedValue) Empty() *TypedValue { return tv.holding(nil) }

// Validate returns [ValidationErrors] if the value does not fit its type. It
// leaves a map at its first undeclared field, and a list at its first item
// without an identity.
func (tv TypedValue) Validate(opts ...ValidationOptions) error {
	problems, _ := walk.Validate(tv.node(), tv.shape(), slices.Contains(opts, AllowDuplicates))
	return errorsOf(problems)
}

// ToFieldSet returns what a manager would own by applying the value: its scalars,
// atomic containers, list items, undeclared keys, and fields that hold null or an
// empty map. A declared field that holds a filled granular container is not
// itself a member, and an empty associative list leaves no trace.
func (tv TypedValue) ToFieldSet() (*fieldpath.Set, error) {
	set, problems := walk.FieldSet(tv.node(), tv.shape())
	if len(problems) > 0 {
		return nil, errorsOf(problems)
	}
	return setOf(set), nil
}

// Merge lays pso, a partially specified object, over tv. Nothing is removed:
// pso wins at scalars and atomic containers, and its list items keep their order,
// with those that only tv has in between.
//
// Every granular container of the result is new. Atomic and empty ones are shared
// with the inputs.
func (tv TypedValue) Merge(pso *TypedValue) (*TypedValue, error) {
	if err := tv.checkSameType(pso); err != nil {
		return nil, err
	}
	merged, problems := walk.Merge(tv.object(), pso.object())
	if len(problems) > 0 {
		return nil, errorsOf(problems)
	}
	result := tv.holding(merged.Data)
	result.facts = walk.Facts{Sound: tv.facts.Sound && pso.facts.Sound, HasEmptyList: merged.HasEmptyList}
	return result, nil
}

// Compare returns what changes from tv to rhs. The order of an associative list
// is no change, and the root is never reported.
func (tv TypedValue) Compare(rhs *TypedValue) (c *Comparison, err error) {
	if err := tv.checkSameType(rhs); err != nil {
		return nil, err
	}
	changes, problems := walk.Compare(tv.object(), rhs.object())
	if len(problems) > 0 {
		return nil, errorsOf(problems)
	}
	return &Comparison{Removed: setOf(changes.Removed), Modified: setOf(changes.Modified), Added: setOf(changes.Added)}, nil
}

func (tv *TypedValue) checkSameType(other *TypedValue) error {
	switch {
	case other == nil:
		return errors.New("expected an object, but got nil")
	case tv.schema != other.schema:
		return ValidationErrors{{ErrorMessage: "expected objects with types from the same schema"}}
	case tv.typeRef != other.typeRef && !tv.typeRef.Equals(&other.typeRef):
		message := fmt.Sprintf("expected objects of the same type, but got %s and %s", tv.shape().Name, other.shape().Name)
		return ValidationErrors{{ErrorMessage: message}}
	}
	return nil
}

// RemoveItems returns the value without these paths and all they contain. A
// container that ends up empty becomes null.
func (tv TypedValue) RemoveItems(items *fieldpath.Set) *TypedValue {
	return tv.holding(walk.Remove(tv.node(), tv.shape(), link.Pack(items)))
}

// An ExtractItemsOption configures [TypedValue.ExtractItems].
type ExtractItemsOption func(*extractItemsOptions)

type extractItemsOptions struct{ appendKeyFields bool }

// WithAppendKeyFields extracts the key fields of each list item on the way to a
// requested path, so that the result can be applied.
func WithAppendKeyFields() ExtractItemsOption {
	return func(options *extractItemsOptions) { options.appendKeyFields = true }
}

// ExtractItems returns only these paths of the value. A granular container in
// which nothing is selected becomes null, but a list item that is a member with
// nothing below it is kept whole.
func (tv TypedValue) ExtractItems(items *fieldpath.Set, opts ...ExtractItemsOption) *TypedValue {
	var options extractItemsOptions
	for _, option := range opts {
		option(&options)
	}
	node, selected := tv.node(), link.Pack(items)
	if options.appendKeyFields {
		if present, problems := walk.FieldSet(node, tv.shape()); len(problems) == 0 {
			selected = walk.WithKeyFields(selected, present)
		}
	}
	return tv.holding(walk.Extract(node, tv.shape(), selected))
}

// ReconcileFieldSetWithSchema adapts a set that was written under an older schema
// to the type of tv: the paths below a container that has become atomic turn into
// that container. It returns nil if there are none. The reverse change needs no
// new set; its owner then holds the container alone.
func ReconcileFieldSetWithSchema(fieldset *fieldpath.Set, tv *TypedValue) (*fieldpath.Set, error) {
	reconciled, changed, problems := walk.Reconcile(link.Pack(fieldset), tv.shape())
	if len(problems) > 0 {
		return nil, fmt.Errorf("errors reconciling field set with schema: %s", errorsOf(problems).Error())
	}
	if !changed {
		return nil, nil
	}
	return setOf(reconciled), nil
}
