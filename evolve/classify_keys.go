package evolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/migrate"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/openapi"
	"github.com/fieldmerge/fieldmerge/value"
)

const (
	orphans    = "orphaned, they neither conflict nor get pruned until repaired"
	collapses  = "items that differ only in this key become duplicates"
	identified = "items that share an identity become duplicates, and a manifest that holds them is refused"
)

// listChanges classes a change in how a list identifies its items.
func listChanges(list migrate.Types, enclosed bool) []Finding {
	if !list.Rekeyed() {
		return nil
	}
	message := fmt.Sprintf("the list was %s and is now %s", listText(list.From), listText(list.To))
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleListTypeChanged, Message: message}
	switch {
	case enclosed:
		return []Finding{enclosedListChange(list, message)}
	case !list.From.Associative():
		finding.Upgrade, finding.Downgrade = wholeSplit+"; "+identified, partsMerge
	case !list.To.Associative():
		finding.Upgrade, finding.Downgrade = partsMerge, wholeSplit+"; "+identified
	case len(list.From.Keys()) == 0 || len(list.To.Keys()) == 0:
		finding.Upgrade = "stored items no longer fit, and no path names them"
		finding.Downgrade = finding.Upgrade
	default:
		return keyChanges(list)
	}
	return []Finding{finding}
}

// enclosedListChange classes a list inside an atomic value, where no path names
// its items and only duplicates do harm.
func enclosedListChange(list migrate.Types, message string) Finding {
	effect := func(p migrate.Types) string {
		keepsApart := p.From.Associative() && !slices.ContainsFunc(p.From.Keys(), func(key string) bool {
			return !slices.Contains(p.To.Keys(), key) || p.Item().DefaultChanged(key)
		})
		if keepsApart || !p.To.Associative() {
			return "safe"
		}
		return "ownership stays, but " + identified
	}
	if listText(list.From) == listText(list.To) {
		message = "a key has another default"
	}
	return Finding{Severity: SeverityWarning, Rule: RuleListTypeChanged, Message: message + ", inside an atomic value",
		Upgrade: effect(list), Downgrade: effect(migrate.Types{From: list.To, To: list.From})}
}

func keyChanges(list migrate.Types) []Finding {
	var findings []Finding
	item := list.Item()
	for _, key := range list.To.Keys() {
		switch {
		case !slices.Contains(list.From.Keys(), key):
			findings = append(findings, keyAdded(item, key))
		case item.DefaultChanged(key):
			findings = append(findings, keyDefaultChanged(item, key))
		}
	}
	for _, key := range list.From.Keys() {
		if !slices.Contains(list.To.Keys(), key) {
			findings = append(findings, keyRemoved(item, key))
		}
	}
	return findings
}

// renamedItems says which items change identity as a key comes or goes.
func renamedItems(item cursor.Type, key string) string {
	if item.Default(key) != nil || item.Requires(key) {
		return "all items change identity; " + orphans
	}
	return "items that set the key change identity; " + orphans
}

func keyAdded(item migrate.Types, key string) Finding {
	finding := Finding{Severity: SeverityUnsafe, Upgrade: renamedItems(item.To, key), Downgrade: renamedItems(item.To, key) + "; " + collapses}
	const refused = "every write to their object is refused until it gives them one"
	switch fallback := item.To.Default(key); {
	case item.From.StoredField(key).Known():
		finding.Rule, finding.Message = RuleKeyPromoted, fmt.Sprintf("the existing field %q becomes a key", key)
		finding.Upgrade += "; a manifest that leaves the key out names another item"
		if item.To.Requires(key) && !item.From.Requires(key) && item.From.Default(key) == nil {
			finding.Upgrade += "; where stored items lack the key, " + refused
		}
	case fallback != nil:
		finding.Rule, finding.Message = RuleKeyAddedDefaulted, fmt.Sprintf("the new field %q is a key with the default %s", key, valueText(fallback))
	case item.To.Requires(key):
		finding.Rule, finding.Message = RuleKeyAddedRequired, fmt.Sprintf("the new field %q is a required key", key)
		finding.Upgrade = "stored items lack the key, so " + refused
	default:
		finding.Severity, finding.Rule = SeverityWarning, RuleKeyAddedOptional
		finding.Message = fmt.Sprintf("the new field %q is an optional key", key)
		finding.Upgrade = "safe, since no item has the key and so each keeps its identity"
		finding.Downgrade = "safe only while no object uses the key"
	}
	return finding
}

func keyRemoved(item migrate.Types, key string) Finding {
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleKeyRemoved, Message: fmt.Sprintf("%q is no longer a key", key),
		Upgrade: renamedItems(item.From, key) + "; " + collapses, Downgrade: renamedItems(item.From, key)}
	if !item.To.StoredField(key).Known() && item.From.Default(key) == nil && !item.From.Requires(key) {
		finding.Downgrade = "safe, since no item has the key by then and so each keeps its identity"
	}
	return finding
}

func keyDefaultChanged(item migrate.Types, key string) Finding {
	effect := func(from, to cursor.Type) string {
		switch {
		case from.Requires(key):
			return "safe, since every item and manifest sets the key"
		case to.Requires(key):
			return "a manifest that leaves the key out is refused"
		}
		return "a manifest that leaves the key out names another item, and stored items that lack it change identity; " + orphans
	}
	defaultText := func(p cursor.Type) string {
		if p.Default(key) == nil {
			return "no default"
		}
		return "the default " + valueText(p.Default(key))
	}
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleKeyDefaultChanged,
		Message: fmt.Sprintf("key %q had %s and now has %s", key, defaultText(item.From), defaultText(item.To)),
		Upgrade: effect(item.From, item.To), Downgrade: effect(item.To, item.From)}
	if item.From.Requires(key) {
		finding.Severity = SeverityWarning
	}
	return finding
}

// refusedKeys finds the keys for which an API server refuses a whole CRD. It
// looks at every list, new ones too.
func refusedKeys(kind *openapi.Kind) []Finding {
	var findings []Finding
	var walk func(s *schemaNode)
	walk = func(s *schemaNode) {
		if s.To.Definition == nil {
			return
		}
		for _, key := range s.To.Keys() {
			if fault := keyFault(s.To.Item(), key); fault != "" {
				findings = append(findings, Finding{Severity: SeverityUnsafe, Rule: RuleKeyRefused,
					APIVersion: kind.APIVersion(), Kind: kind.Kind, Path: s.path(),
					Message:   fmt.Sprintf("key %q %s", key, fault),
					Upgrade:   "API servers refuse the CustomResourceDefinition",
					Downgrade: "there is nothing to roll back"})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(object.Map(s.To.Definition, "properties"))) {
			walk(&schemaNode{parent: s, step: fieldStep(name), Types: migrate.Types{To: s.To.StoredField(name)}})
		}
		walk(&schemaNode{parent: s, step: ".*", Types: migrate.Types{To: s.To.StoredEntry()}})
		walk(&schemaNode{parent: s, step: "[*]", Types: migrate.Types{To: s.To.Item()}})
	}
	walk(&schemaNode{Types: migrate.Types{To: rootOf(kind)}})
	return findings
}

func keyFault(item cursor.Type, key string) string {
	switch field := item.StoredField(key); {
	case field.Shapes()&object.ScalarShapes == 0:
		return "is not a scalar"
	case item.Default(key) == nil && !item.Requires(key):
		return "is neither required nor defaulted"
	case object.Bool(field.Definition, "nullable"):
		return "is nullable"
	}
	return ""
}

func valueText(v any) string { return value.ToString(value.NewValueInterface(v)) }

func listText(list cursor.Type) string {
	switch {
	case !list.Associative():
		return "atomic"
	case len(list.Keys()) == 0:
		return "a set"
	}
	return "keyed by " + words.Quoted(list.Keys())
}
