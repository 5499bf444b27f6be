package packed

// Head returns the first members of s whose paths, spelt out, fit into a budget of
// bytes, and what is left of the budget. That is negative if s has more. Each
// path costs prefix besides.
func Head(s Set, prefix, budget int) (Set, int) {
	out := NewBuilder()
	budget = out.head(s, prefix, budget)
	return out.FinishAs(s), budget
}

func (b *Builder) head(s Set, prefix, budget int) int {
	for c := s.Entries(); budget >= 0 && c.Next(); {
		cost := prefix + c.Label.speltSize()
		if cost > budget {
			return -1
		}
		if c.Member {
			budget -= cost
		}
		mark := b.OpenEntry(&c.Entry)
		budget = b.head(c.Below, cost, budget)
		b.Close(mark, c.Member)
	}
	return budget
}

// speltSize is roughly what a label takes as a path element, and as text.
func (l Label) speltSize() int {
	const perElement, perKeyField = 32, 64
	if l.Kind != KeyLabel {
		return perElement + len(l.Text)
	}
	size := perElement
	for name, encoded := range l.KeyFields {
		size += perKeyField + len(name) + len(encoded) - len(skipValue(encoded))
	}
	return size
}
