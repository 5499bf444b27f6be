package packed

// Where labels are equal but spelt differently, as 1 and 1.0 are, a result has
// the spelling of the left operand. The one exception is a union's member.

// Union returns the paths that are in either set.
func Union(a, b Set) Set {
	if b == "" || a == b {
		return a
	}
	if a == "" {
		return b
	}
	out := NewBuilder()
	out.union(a, b)
	return out.FinishAs(a)
}

func (b *Builder) union(x, y Set) {
	left, right := x.Entries(), y.Entries()
	moreLeft, moreRight := left.Next(), right.Next()
	for moreLeft || moreRight {
		order := -1
		if !moreLeft {
			order = 1
		} else if moreRight {
			order = left.Label.Compare(right.Label)
		}
		switch {
		case order < 0:
			b.Add(&left.Entry)
			moreLeft = left.Next()
		case order > 0:
			b.Add(&right.Entry)
			moreRight = right.Next()
		default:
			b.unionOfEntries(&left.Entry, &right.Entry)
			moreLeft, moreRight = left.Next(), right.Next()
		}
	}
}

func (b *Builder) unionOfEntries(left, right *Entry) {
	joined := Entry{Label: left.Label, Member: left.Member || right.Member}
	if right.Member {
		joined.Label = right.Label
	}
	source := left
	if !left.HasBelow {
		source = right
	}
	joined.HasBelow, joined.Below = source.HasBelow, source.Below
	if joined.HasBelow && joined.Label.Kind != FieldLabel {
		joined.SpellBelow(source.BelowLabel())
	}
	if !left.HasBelow || !right.HasBelow || SameBytes(left.Below, right.Below) {
		b.Add(&joined)
		return
	}
	mark := b.OpenEntry(&joined)
	b.union(left.Below, right.Below)
	b.CloseKeeping(mark, joined.Member)
}

// Intersection returns the paths that are in both sets.
func Intersection(a, b Set) Set {
	if a == "" || b == "" {
		return ""
	}
	out := NewBuilder()
	out.intersection(a, b)
	return out.FinishAs(a)
}

// Compact returns s without its empty levels, after which an entry has members
// below it exactly if its Below is not "".
func Compact(s Set) Set {
	if !s.hasEmptyLevel() {
		return s
	}
	return Intersection(s, s)
}

func (s Set) hasEmptyLevel() bool {
	c := s.Entries()
	for c.Next() {
		if c.HasBelow && (c.Below == "" || c.Below.hasEmptyLevel()) {
			return true
		}
	}
	return false
}

func (b *Builder) intersection(x, y Set) {
	var left, right seeker
	left.start(x)
	right.start(y)
	for passed := 0; (right.pending || right.rest != "") && left.Next(); {
		if !right.seek(left.Label) {
			if passed++; passed%longestWalk == 0 && right.pending {
				left.skipBefore(right.Label)
			}
			continue
		}
		passed = 0
		member := left.Member && right.Member
		if left.Below != "" && right.Below != "" {
			mark := b.openAs(&left.Entry, member)
			b.intersection(left.Below, right.Below)
			b.Close(mark, member)
		} else if member {
			b.Leaf(left.Label)
		}
	}
}

// openAs is OpenEntry for an entry that may have ceased to be a member.
func (b *Builder) openAs(e *Entry, member bool) Mark {
	if member {
		return b.OpenEntry(e)
	}
	return b.Open(e.BelowLabel())
}

// addAs is Add for an entry that may have ceased to be a member.
func (b *Builder) addAs(e Entry, member bool) {
	if !member {
		e.Label, e.alias, e.Member = e.BelowLabel(), "", false
	}
	b.Add(&e)
}

// Difference returns the paths of a that are not in b.
func Difference(a, b Set) Set { return subtract(a, b, false) }

// RecursiveDifference returns the paths of a that neither are in b nor continue
// a path in b.
func RecursiveDifference(a, b Set) Set { return subtract(a, b, true) }

func subtract(a, b Set, recursive bool) Set {
	if a == "" || b == "" {
		return a
	}
	if a == b {
		return ""
	}
	out := NewBuilder()
	out.difference(a, b, recursive)
	return out.FinishAs(a)
}

func (b *Builder) difference(x, y Set, recursive bool) {
	left := x.Entries()
	var right seeker
	right.start(y)
	for left.Next() {
		if !right.seek(left.Label) {
			b.Add(&left.Entry)
			continue
		}
		member := left.Member && !right.Member
		switch {
		case recursive && right.Member:
		case !right.HasBelow:
			b.addAs(left.Entry, member)
		case left.HasBelow && !SameBytes(left.Below, right.Below):
			mark := b.openAs(&left.Entry, member)
			b.difference(left.Below, right.Below, recursive)
			b.Close(mark, member)
		case member:
			b.Leaf(left.Label)
		}
	}
}

// Leaves returns the members that have nothing below them.
func Leaves(s Set) Set {
	out := NewBuilder()
	out.leaves(s)
	return out.FinishAs(s)
}

func (b *Builder) leaves(s Set) {
	c := s.Entries()
	for c.Next() {
		if !c.HasBelow {
			b.Leaf(c.Label)
			continue
		}
		mark := b.Open(c.BelowLabel())
		b.leaves(c.Below)
		b.CloseKeeping(mark, false)
	}
}
