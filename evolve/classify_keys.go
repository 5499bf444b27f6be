package evolve

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/openapi"
)

const (
	orphans    = "orphaned, they neither conflict nor get pruned until repaired"
	collapses  = "items that differ only in this key become duplicates"
	identified = "items that share an identity become duplicates, and a manifest that holds them is refused"
)

// listChanges classes a change in how a list identifies its items.
func listChanges(list pair, enclosed bool) []Finding {
	if !list.rekeyed() {
		return nil
	}
	message := fmt.Sprintf("the list was %s and is now %s", listText(list.from), listText(list.to))
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleListTypeChanged, Message: message}
	switch {
	case enclosed:
		return []Finding{enclosedListChange(list, message)}
	case !list.from.Associative():
		finding.Upgrade, finding.Downgrade = wholeSplit+"; "+identified, partsMerge
	case !list.to.Associative():
		finding.Upgrade, finding.Downgrade = partsMerge, wholeSplit+"; "+identified
	case len(list.from.Keys()) == 0 || len(list.to.Keys()) == 0:
		finding.Upgrade = "stored items no longer fit, and no path names them"
		finding.Downgrade = finding.Upgrade
	default:
		return keyChanges(list)
	}
	return []Finding{finding}
}

// enclosedListChange classes a list inside an atomic value, where no path names
// its items and only duplicates do harm.
func enclosedListChange(list pair, message string) Finding {
	effect := func(p pair) string {
		keepsApart := p.from.Associative() && !slices.ContainsFunc(p.from.Keys(), func(key string) bool {
			return !slices.Contains(p.to.Keys(), key) || p.item().defaultChanged(key)
		})
		if keepsApart || !p.to.Associative() {
			return "safe"
		}
		return "ownership stays, but " + identified
	}
	if listText(list.from) == listText(list.to) {
		message = "a key has another default"
	}
	return Finding{Severity: SeverityWarning, Rule: RuleListTypeChanged, Message: message + ", inside an atomic value",
		Upgrade: effect(list), Downgrade: effect(pair{list.to, list.from})}
}

func keyChanges(list pair) []Finding {
	var findings []Finding
	item := list.item()
	for _, key := range list.to.Keys() {
		switch {
		case !slices.Contains(list.from.Keys(), key):
			findings = append(findings, keyAdded(item, key))
		case item.defaultChanged(key):
			findings = append(findings, keyDefaultChanged(item, key))
		}
	}
	for _, key := range list.from.Keys() {
		if !slices.Contains(list.to.Keys(), key) {
			findings = append(findings, keyRemoved(item, key))
		}
	}
	return findings
}

// renamedItems says which items change identity as a key comes or goes.
func renamedItems(item place, key string) string {
	if item.Default(key) != nil || item.requires(key) {
		return "all items change identity; " + orphans
	}
	return "items that set the key change identity; " + orphans
}

func keyAdded(item pair, key string) Finding {
	finding := Finding{Severity: SeverityUnsafe, Upgrade: renamedItems(item.to, key), Downgrade: renamedItems(item.to, key) + "; " + collapses}
	const refused = "every write to their object is refused until it gives them one"
	switch fallback := item.to.Default(key); {
	case item.from.field(key).Known():
		finding.Rule, finding.Message = RuleKeyPromoted, fmt.Sprintf("the existing field %q becomes a key", key)
		finding.Upgrade += "; a manifest that leaves the key out names another item"
		if item.to.requires(key) && !item.from.requires(key) && item.from.Default(key) == nil {
			finding.Upgrade += "; where stored items lack the key, " + refused
		}
	case fallback != nil:
		finding.Rule, finding.Message = RuleKeyAddedDefaulted, fmt.Sprintf("the new field %q is a key with the default %s", key, valueText(fallback))
	case item.to.requires(key):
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

func keyRemoved(item pair, key string) Finding {
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleKeyRemoved, Message: fmt.Sprintf("%q is no longer a key", key),
		Upgrade: renamedItems(item.from, key) + "; " + collapses, Downgrade: renamedItems(item.from, key)}
	if !item.to.field(key).Known() && item.from.Default(key) == nil && !item.from.requires(key) {
		finding.Downgrade = "safe, since no item has the key by then and so each keeps its identity"
	}
	return finding
}

func keyDefaultChanged(item pair, key string) Finding {
	effect := func(from, to place) string {
		switch {
		case from.requires(key):
			return "safe, since every item and manifest sets the key"
		case to.requires(key):
			return "a manifest that leaves the key out is refused"
		}
		return "a manifest that leaves the key out names another item, and stored items that lack it change identity; " + orphans
	}
	defaultText := func(p place) string {
		if p.Default(key) == nil {
			return "no default"
		}
		return "the default " + valueText(p.Default(key))
	}
	finding := Finding{Severity: SeverityUnsafe, Rule: RuleKeyDefaultChanged,
		Message: fmt.Sprintf("key %q had %s and now has %s", key, defaultText(item.from), defaultText(item.to)),
		Upgrade: effect(item.from, item.to), Downgrade: effect(item.to, item.from)}
	if item.from.requires(key) {
		finding.Severity = SeverityWarning
	}
	return finding
}

// refusedKeys finds the keys for which an API server refuses a whole CRD. It
// looks at every list, new ones too.
func refusedKeys(kind *openapi.Kind) []Finding {
	var findings []Finding
	var walk func(s *site)
	walk = func(s *site) {
		if s.to.definition == nil {
			return
		}
		for _, key := range s.to.Keys() {
			if fault := keyFault(s.to.item(), key); fault != "" {
				findings = append(findings, Finding{Severity: SeverityUnsafe, Rule: RuleKeyRefused,
					APIVersion: kind.APIVersion(), Kind: kind.Kind, Path: s.path(),
					Message:   fmt.Sprintf("key %q %s", key, fault),
					Upgrade:   "API servers refuse the CustomResourceDefinition",
					Downgrade: "there is nothing to roll back"})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(tree.Map(s.to.definition, "properties"))) {
			walk(&site{parent: s, step: patternStep(name), pair: pair{to: s.to.field(name)}})
		}
		walk(&site{parent: s, step: ".*", pair: pair{to: s.to.undeclared()}})
		walk(&site{parent: s, step: "[*]", pair: pair{to: s.to.item()}})
	}
	walk(&site{pair: pair{to: rootOf(kind)}})
	return findings
}

func keyFault(item place, key string) string {
	switch field := item.field(key); {
	case field.shapes()&scalarShapes == 0:
		return "is not a scalar"
	case item.Default(key) == nil && !item.requires(key):
		return "is neither required nor defaulted"
	case tree.Bool(field.definition, "nullable"):
		return "is nullable"
	}
	return ""
}
