package evolve

import (
	"cmp"
	"slices"
)

// Severity says whether a finding should stop a change.
type Severity string

const (
	// Unsafe marks a loss of ownership or data, or writes that will fail.
	Unsafe Severity = "unsafe"
	// Warning marks what is safe on a condition, which the message states.
	Warning Severity = "warning"
)

// Rule names a kind of finding. Later releases may add rules.
type Rule string

// The rules that follow from the schemas alone.
const (
	KeyAddedOptional  Rule = "key-added-optional"
	KeyAddedDefaulted Rule = "key-added-defaulted"
	KeyAddedRequired  Rule = "key-added-required"
	KeyPromoted       Rule = "key-promoted"
	KeyRemoved        Rule = "key-removed"
	KeyDefaultChanged Rule = "key-default-changed"
	KeyRefused        Rule = "key-refused"
	ListTypeChanged   Rule = "list-type-changed"
	MapTypeChanged    Rule = "map-type-changed"
	FieldTypeChanged  Rule = "field-type-changed"
	FieldRemoved      Rule = "field-removed"
	VersionRemoved    Rule = "version-removed"
)

// The rules about one object.
const (
	OrphanedPath          Rule = "orphaned-path"
	DuplicateItems        Rule = "duplicate-items"
	AmbiguousOwnership    Rule = "ambiguous-ownership"
	AtomicShared          Rule = "atomic-shared"
	InsideUnowned         Rule = "inside-unowned"
	EntryAtRemovedVersion Rule = "entry-at-removed-version"
	DoesNotFit            Rule = "does-not-fit"
	BlocksDowngrade       Rule = "blocks-downgrade"
	ManifestMustChange    Rule = "manifest-must-change"
	KeyUnowned            Rule = "key-unowned"
	NotChecked            Rule = "not-checked"
)

// A Finding is one consequence of a change of schema.
type Finding struct {
	Severity Severity
	Rule     Rule
	// APIVersion and Kind name the schema that changed, and are empty for a
	// merge schema. On an object, APIVersion is the version in which Path is
	// written.
	APIVersion, Kind string
	// Path is in the form of [fieldpath.FormatPath]. In a finding about the
	// schemas, [*] stands for any item and .* for any undeclared field. It is
	// empty if the finding is about the whole object or version.
	Path string
	// Manager is the field manager affected, if there is one.
	Manager string
	// Message says what changed, or what happens to the object. Its wording,
	// like that of Upgrade and Downgrade, may change.
	Message string
	// Upgrade and Downgrade say what happens on going from the old schema to
	// the new one, and back. Findings on objects leave them empty.
	Upgrade, Downgrade string
}

// AnyUnsafe reports whether one of the findings is [Unsafe].
func AnyUnsafe(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Unsafe })
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Path, b.Path))
}
