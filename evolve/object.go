package evolve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/tree"
	"github.com/fieldmerge/fieldmerge/managedfields"
	"github.com/fieldmerge/fieldmerge/openapi"
)

// Check returns what the change does to one object: the harm of the upgrade,
// then what in the object blocks the downgrade. The object may date from before
// the upgrade or after it. One that the change does not [Change.Covers] has no
// findings.
func (c *Change) Check(object map[string]any) ([]Finding, error) {
	if !c.Covers(object) {
		return nil, nil
	}
	live, err := readLive(object)
	if err != nil {
		return nil, err
	}
	up, err := c.upgrade.migrate(live)
	if err != nil {
		return nil, err
	}
	down, err := c.upgrade.reversed().migrate(live)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, e := range up.effects {
		findings = append(findings, e.Finding)
	}
	for _, e := range down.effects {
		// A new field is missed once, for its value, and not if that is a default.
		notMissed := e.undeclared && e.mended || e.pruned && e.Manager == ""
		if e.Severity != SeverityUnsafe || up.seen[e.id()] || notMissed {
			continue
		}
		e.Rule, e.Message = RuleBlocksDowngrade, "after a downgrade, "+e.Message
		if e.undeclared { // using a new field is the point of adding one
			e.Severity = SeverityWarning
		}
		findings = append(findings, e.Finding)
	}
	return findings, nil
}

// Repair is the outcome of [Change.Repair].
type Repair struct {
	// Object is a copy of the object with repaired managedFields. It is nil if
	// the object needs no repair, or cannot be repaired.
	Object map[string]any
	// Mended holds the findings that Object no longer has.
	Mended []Finding
	// Remaining holds what is left for people to do. An unsafe finding here
	// says why the object cannot be repaired. The warnings name, among other
	// things, the managers whose manifests must change.
	Remaining []Finding
}

// Repair rewrites an object's managedFields for the new schema. It re-keys
// paths from the live items, gives the owner of a formerly atomic value what is
// inside, drops the paths of removed fields and moves entries off removed
// versions. It changes no value, and repairing its result changes nothing.
//
// Where any part of the repair is ambiguous, none of it is made.
func (c *Change) Repair(object map[string]any) (*Repair, error) {
	repair := &Repair{}
	if !c.Covers(object) {
		return repair, nil
	}
	live, err := readLive(object)
	if err != nil {
		return nil, err
	}
	m, err := c.upgrade.migrate(live)
	if err != nil {
		return nil, err
	}
	for _, e := range m.effects {
		switch {
		case e.mended:
			repair.Mended = append(repair.Mended, e.Finding)
			continue
		case e.pruned:
			e.Severity = SeverityWarning
		}
		repair.Remaining = append(repair.Remaining, e.Finding)
	}
	if anyUnsafe(repair.Remaining) {
		return &Repair{Remaining: slices.DeleteFunc(repair.Remaining, func(f Finding) bool { return f.Severity != SeverityUnsafe })}, nil
	}
	if repair.Mended != nil {
		if repair.Object, err = managedfields.WithEntries(object, joinSameOwners(m.repaired)); err != nil {
			return nil, err
		}
	}
	return repair, nil
}

// joinSameOwners joins an updater's entries that have come to share a version.
// The server would keep only one of them.
func joinSameOwners(entries []managedfields.Entry) []managedfields.Entry {
	var joined []managedfields.Entry
	for _, entry := range entries {
		i := slices.IndexFunc(joined, entry.SameOwner)
		if i < 0 {
			joined = append(joined, entry)
			continue
		}
		joined[i].Fields = joined[i].Fields.Union(entry.Fields)
		if entry.Time.After(joined[i].Time) {
			joined[i].Time = entry.Time
		}
	}
	managedfields.SortEntries(joined)
	return joined
}

// liveObject is an object with its managedFields taken out.
type liveObject struct {
	apiVersion, kind string
	value            map[string]any
	entries          []managedfields.Entry
	damaged          managedfields.EntryErrors
	// owned is the union of all entries.
	owned *fieldpath.Set
}

func readLive(object map[string]any) (*liveObject, error) {
	copied, err := tree.Copy(object)
	if err != nil {
		return nil, err
	}
	live := &liveObject{value: copied, owned: &fieldpath.Set{}}
	live.apiVersion, live.kind = typeOf(copied)
	if live.entries, err = managedfields.Entries(copied); err != nil && !errors.As(err, &live.damaged) {
		return nil, err
	}
	tree.Delete(copied, "metadata", "managedFields")
	for _, entry := range live.entries {
		live.owned = live.owned.Union(entry.Fields)
	}
	return live, nil
}

// effect is a finding, with what it means to the repair.
type effect struct {
	Finding
	// mended means that the repaired entries no longer have it.
	mended bool
	// undeclared means that it comes of a field which the adopted schema lacks.
	undeclared bool
	// pruned means that the server drops that field by itself.
	pruned bool
}

type effectID struct {
	rule          Rule
	path, manager string
}

func (e effect) id() effectID { return effectID{e.Rule, e.Path, e.Manager} }

// migration takes one object in one direction.
type migration struct {
	*liveObject
	effects  []effect
	seen     map[effectID]bool
	repaired []managedfields.Entry
	shares   map[string][]share
}

// route is the way of one version's paths into the adopted schema.
type route struct {
	from, to *openapi.Kind
	// moved means that the version is gone, and to is another one.
	moved bool
	// converted means that code we cannot run lies between the object at hand
	// and one end of the route, so the two may differ in shape.
	converted bool
}

func (r route) roots() pair { return pair{rootOf(r.from), rootOf(r.to)} }

// route returns a route without ends if the schemas do not tell.
func (d direction) route(apiVersion string, live *liveObject) (route, error) {
	from, to, err := d.lookup(apiVersion, live.kind)
	if err != nil {
		return route{}, err
	}
	r := route{moved: to == nil}
	if r.moved {
		if to, err = d.successor(apiVersion, live.apiVersion, live.kind); err != nil {
			return route{}, err
		}
		// Only a CRD lists all the versions that there are.
		if from == nil && (to == nil || to.Source != openapi.SourceCRD) {
			return route{}, nil
		}
		if to == nil {
			return r, nil
		}
	}
	r.from, r.to = cmp.Or(from, to), to
	r.converted = (r.moved || apiVersion != live.apiVersion) && (convertsByCode(r.from) || convertsByCode(r.to))
	return r, nil
}

func convertsByCode(kind *openapi.Kind) bool {
	return kind.ConversionWebhook || kind.Source != openapi.SourceCRD && kind.Source != openapi.SourceMergeSchema
}

func (d direction) migrate(live *liveObject) (*migration, error) {
	m := &migration{liveObject: live, seen: map[effectID]bool{}, shares: map[string][]share{}}
	for _, damaged := range live.damaged {
		m.report(effect{Finding: Finding{Severity: SeverityUnsafe, Rule: RuleNotChecked, APIVersion: live.apiVersion,
			Manager: damaged.Manager, Message: "an entry is damaged: " + damaged.Error()}})
	}
	routes := map[string]route{}
	versions := []string{live.apiVersion}
	for _, entry := range live.entries {
		versions = append(versions, entry.APIVersion)
	}
	for _, apiVersion := range versions {
		if _, known := routes[apiVersion]; known {
			continue
		}
		r, err := d.route(apiVersion, live)
		if err != nil {
			return nil, err
		}
		routes[apiVersion] = r
		if r.to != nil {
			m.inspect(r, apiVersion)
		}
	}
	for _, entry := range live.entries {
		m.repaired = append(m.repaired, m.migrateEntry(entry, routes[entry.APIVersion]))
	}
	m.reportShares()
	slices.SortStableFunc(m.effects, func(a, b effect) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Manager, b.Manager))
	})
	return m, nil
}

func (m *migration) migrateEntry(entry managedfields.Entry, r route) managedfields.Entry {
	report := func(severity Severity, rule Rule, mended bool, format string, args ...any) {
		m.report(effect{mended: mended, Finding: Finding{Severity: severity, Rule: rule,
			APIVersion: entry.APIVersion, Manager: entry.Manager, Message: fmt.Sprintf(format, args...)}})
	}
	switch {
	case r.to == nil && r.moved:
		report(SeverityUnsafe, RuleEntryAtRemovedVersion, false, "no version of the kind is left")
		return entry
	case r.to == nil:
		report(SeverityWarning, RuleNotChecked, false, "the entry is at %s, which neither schema has", entry.APIVersion)
		return entry
	case r.moved:
		report(SeverityUnsafe, RuleEntryAtRemovedVersion, true, "the entry is at %s, which is gone; it belongs at %s", entry.APIVersion, r.to.APIVersion())
		if entry.Operation == managedfields.OperationApply {
			report(SeverityWarning, RuleManifestMustChange, false, "the manifest must move from %s to %s", entry.APIVersion, r.to.APIVersion())
		}
	}
	entry.Fields = m.rewrite(entry, r)
	if r.moved {
		entry.APIVersion = r.to.APIVersion()
	}
	return entry
}

// report drops repeats: versions often agree, and a manager can have several entries.
func (m *migration) report(e effect) {
	if !m.seen[e.id()] {
		m.seen[e.id()] = true
		e.Kind = m.kind
		m.effects = append(m.effects, e)
	}
}
