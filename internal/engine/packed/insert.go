package packed

// with is the definition of [Editable.Insert]. It builds a new set.
func with(s Set, path []Label) Set {
	out := NewBuilder()
	out.with(s, path)
	return out.FinishAs(s)
}

func (b *Builder) with(s Set, path []Label) {
	label, entries := path[0], s.Entries()
	more := entries.Next()
	for ; more && entries.Label.Compare(label) < 0; more = entries.Next() {
		b.Add(&entries.Entry)
	}
	entry := Entry{Label: label}
	if more && entries.Label.Equal(label) {
		entry = entries.Entry
		more = entries.Next()
	}
	if len(path) == 1 {
		if below := entry.BelowLabel(); !entry.Member {
			entry.Label, entry.Member = label, true
			entry.SpellBelow(below)
		}
		b.Add(&entry)
	} else {
		if !entry.HasBelow {
			entry.SpellBelow(label)
		}
		mark := b.OpenEntry(&entry)
		b.with(entry.Below, path[1:])
		b.Close(mark, entry.Member)
	}
	for ; more; more = entries.Next() {
		b.Add(&entries.Entry)
	}
}
