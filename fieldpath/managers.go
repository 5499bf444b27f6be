package fieldpath

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An APIVersion names the version of an object, and so the schema that the paths
// of a set refer to.
type APIVersion string

// A VersionedSet is what one manager owns.
type VersionedSet interface {
	Set() *Set
	APIVersion() APIVersion
	// Applied reports whether the set comes from an apply, and not an update.
	Applied() bool
}

// NewVersionedSet returns a VersionedSet of these parts.
func NewVersionedSet(set *Set, apiVersion APIVersion, applied bool) VersionedSet {
	return versionedSet{set, apiVersion, applied}
}

type versionedSet struct {
	set     *Set
	version APIVersion
	applied bool
}

func (v versionedSet) Set() *Set              { return v.set }
func (v versionedSet) APIVersion() APIVersion { return v.version }
func (v versionedSet) Applied() bool          { return v.applied }

// ManagedFields says what each manager owns.
type ManagedFields map[string]VersionedSet

// Equals reports whether the managers, versions, operations and sets all agree.
func (lhs ManagedFields) Equals(rhs ManagedFields) bool {
	return maps.EqualFunc(lhs, rhs, func(a, b VersionedSet) bool {
		return a.APIVersion() == b.APIVersion() && a.Applied() == b.Applied() && a.Set().Equals(b.Set())
	})
}

// Copy returns a new map that shares the sets.
func (lhs ManagedFields) Copy() ManagedFields {
	copied := make(ManagedFields, len(lhs))
	maps.Copy(copied, lhs)
	return copied
}

// Difference returns, for each manager, the paths that it owns on one side only.
// A manager whose version differs gets its entry in rhs.
func (lhs ManagedFields) Difference(rhs ManagedFields) ManagedFields {
	difference := ManagedFields{}
	for manager, right := range rhs {
		left, both := lhs[manager]
		switch {
		case both && left.APIVersion() == right.APIVersion():
			if set := left.Set().Difference(right.Set()).Union(right.Set().Difference(left.Set())); !set.Empty() {
				difference[manager] = NewVersionedSet(set, right.APIVersion(), false)
			}
		case both || !right.Set().Empty():
			difference[manager] = right
		}
	}
	for manager, left := range lhs {
		if _, both := rhs[manager]; !both && !left.Set().Empty() {
			difference[manager] = left
		}
	}
	return difference
}

// String lists the managers by name, with their sets.
func (lhs ManagedFields) String() string {
	var text strings.Builder
	for _, manager := range slices.Sorted(maps.Keys(lhs)) {
		owned := lhs[manager]
		fmt.Fprintf(&text, "%s:\n- Applied: %v\n- APIVersion: %v\n- Set: %v\n", manager, owned.Applied(), owned.APIVersion(), owned.Set())
	}
	return text.String()
}
