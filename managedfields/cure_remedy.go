package managedfields

import (
	"slices"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/kube/cursor"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// remedy is a cure in the making.
type remedy struct {
	// taken become the applier's alone, so that its apply removes them.
	taken []fieldpath.Path
	// contested become the applier's, so that it may change them.
	contested []fieldpath.Path
	// forgotten are given up by the applier, so that its apply leaves them alone.
	forgotten, omitted []fieldpath.Path

	from    []string
	adopted bool
}

func (r remedy) clone() remedy {
	return remedy{slices.Clip(r.taken), slices.Clip(r.contested), slices.Clip(r.forgotten), slices.Clip(r.omitted), slices.Clip(r.from), r.adopted}
}

func (r remedy) cure(p *planner) *Cure {
	cure, manager := &Cure{Omit: r.omitted}, p.request.Manager
	if r.from != nil || r.adopted {
		cure.Transfer = &TransferOptions{
			From: r.from, Unowned: r.adopted, To: manager, Subresource: p.request.Subresource, Catalog: p.server.Catalog,
			Patterns: highestPatterns(slices.Concat(r.contested, r.taken)),
		}
	}
	if owned := slices.DeleteFunc(slices.Clone(r.forgotten), func(path fieldpath.Path) bool { return !hasPartIn(p.previous(), path) }); len(owned) > 0 {
		cure.Forget = &ForgetOptions{Managers: []string{manager}, Patterns: highestPatterns(owned), Catalog: p.server.Catalog}
	}
	return cure
}

// highestPatterns leaves out the paths that lie below another.
func highestPatterns(paths []fieldpath.Path) (patterns []Pattern) {
	slices.SortFunc(paths, fieldpath.Path.Compare)
	for _, path := range slices.CompactFunc(paths, func(a, b fieldpath.Path) bool { return a.Equals(b) }) {
		if len(patterns) == 0 || !patterns[len(patterns)-1].Covers(path) {
			patterns = append(patterns, exactPattern(path))
		}
	}
	return patterns
}

func (r *remedy) addGiver(manager string) {
	if !slices.Contains(r.from, manager) {
		r.from = append(r.from, manager)
	}
}

func (r *remedy) takeOver(c Conflict) {
	r.contested = append(r.contested, c.Path)
	r.addGiver(c.Owner.Manager)
}

// take adds a live field with all who own a part of it. It reports whether that is new.
func (r *remedy) take(p *planner, path fieldpath.Path) bool {
	field := p.find.in(p.before.Root, path)
	if field == nil || field.within != nil || covers(r.taken, path) {
		return false
	}
	r.taken = append(r.taken, path)
	isOwned := false
	field.walk(func(part *Field) bool {
		isOwned = isOwned || len(part.Owners) > 0
		for _, owner := range p.others(part) {
			r.addGiver(owner.Manager)
		}
		return !part.Atomic
	})
	r.adopted = r.adopted || !isOwned
	return true
}

func covers(paths []fieldpath.Path, path fieldpath.Path) bool {
	return slices.ContainsFunc(paths, func(above fieldpath.Path) bool { return cursor.HasPrefix(path, above) })
}

// lift adds what could end the refusals of an apply. It reports whether it found anything.
func (r *remedy) lift(p *planner) (extended bool) {
	for _, refusal := range p.result.Refusals {
		switch {
		case refusal.Rule == RefusedImmutable:
			extended = r.leaveAlone(p, refusal.Path) || extended
		case refusal.Kept != nil && r.takeDropped(p, refusal.Kept):
			extended = true
		default:
			extended = r.takeDropped(p, refusal.Path) || extended
		}
	}
	return extended
}

// takeDropped takes the live field at or nearest above path, if the manifest lacks it.
// A field at the top, such as spec, is never taken whole.
func (r *remedy) takeDropped(p *planner, path fieldpath.Path) (extended bool) {
	var field *Field
	for ; len(path) > 1 && (field == nil || field.within != nil || isKeyField(field)); path = path[:len(path)-1] {
		field = p.find.in(p.before.Root, path)
	}
	if field == nil || field.within != nil || !p.lacks(field) {
		return false
	}
	if !holds[[]any](field) || field.Atomic || len(field.Owners) > 0 {
		return r.take(p, field.Path())
	}
	for _, item := range field.Children {
		extended = r.take(p, item.Path()) || extended
	}
	return extended
}

// leaveAlone is for an immutable field about which the manifest no longer says
// anything. One that the manifest changes, or drops a part of, has no cure.
func (r *remedy) leaveAlone(p *planner, path fieldpath.Path) bool {
	for depth := 1; depth <= min(len(path), 2); depth++ {
		field := p.find.in(p.before.Root, path[:depth])
		if field == nil || covers(r.forgotten, path) || covers(r.taken, path) {
			return false
		}
		sent := p.sent(field)
		if sent != nil && (hasParts(sent) || !object.IsEmpty(sent.Value) || object.ShapeOf(sent.Value)&object.ScalarShapes != 0) {
			continue
		}
		if isCollection(field) || !field.Parent.typ().Declares(*field.Element.FieldName) || depth == 1 && len(field.Children) > 0 {
			return false
		}
		r.forgotten = append(r.forgotten, field.Path())
		if sent != nil {
			r.omitted = append(r.omitted, field.Path())
		}
		return true
	}
	return false
}

// takeAliases adds the fields from which the server would bring back a taken one.
func (r *remedy) takeAliases(p *planner) (extended bool) {
	for _, change := range p.changes {
		if change.Reason == ReasonAlias && covers(r.taken, change.Path) {
			extended = r.take(p, change.Alias) || extended
		}
	}
	return extended
}

// isCollection reports whether a field is a list, or a map that is no struct.
func isCollection(f *Field) bool {
	return holds[[]any](f) || holds[map[string]any](f) && f.Element.Key == nil && (f.typ().Map == nil || len(f.typ().Fields) == 0)
}

// unwanted returns the fields that stay although the manifest means them to go.
func (p *planner) unwanted() (fields []*Field) {
	for _, change := range p.changes {
		// What others write through a subresource, such as an autoscaler's replicas, is handed over.
		isHandedOver := slices.ContainsFunc(change.Owners, func(e Entry) bool { return e.Subresource != p.request.Subresource })
		if change.Reason == ReasonAlias || change.Action == ActionKept && len(change.Owners) > 0 && !isHandedOver {
			fields = append(fields, change.New)
		}
	}
	return slices.Concat(fields, p.heldByOwnUpdates(), p.leftBehind(), p.formerStringData(), p.abandonedFinalizers())
}

// highestDropped replaces each field by the highest struct or item around it that the
// manifest lacks, and that holds nothing else but defaults. Those would not be valid
// by themselves: a probe whose handler goes must go whole.
func (p *planner) highestDropped(fields []*Field) (highest []*Field) {
	if len(fields) == 0 {
		return nil
	}
	goes := map[*Field]bool{}
	for _, field := range fields {
		field.walk(func(part *Field) bool {
			goes[part] = true
			return true
		})
	}
	defaults := p.after.defaults(func(f *Field) bool { return goes[f] || !p.lacks(f) })
	// visit reports whether nothing but defaults would be left of f.
	var visit func(f *Field) bool
	visit = func(f *Field) bool {
		if goes[f] {
			highest = append(highest, f)
			return true
		}
		if f.Atomic || len(f.Children) == 0 {
			return defaults[f] || isKeyField(f)
		}
		found, isSpent := len(highest), true
		for _, child := range f.Children {
			isSpent = visit(child) && isSpent
		}
		if len(highest) == found {
			return isSpent && f.Element.FieldName != nil
		}
		if isSpent && !isCollection(f) && f.Parent != nil && f.Parent.Parent != nil && p.lacks(f) {
			highest = append(highest[:found], f)
		}
		return isSpent
	}
	visit(p.after.Root)
	return highest
}
