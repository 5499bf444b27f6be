package packed

// with is the definition of [Editable.Insert]. It builds a new set.
func with(s Set, path []Label) Set {
	out := NewBuilder()
	out.with(s, path)
	return out.FinishAs(s)
}

func (b *Builder) with(s Set, path []Label) {
	label := path[0]
	before, entry, after := s.cutAt(label)
	b.addEntries(before)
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
	b.addEntries(after)
}

// cutAt splits a level's entries around that of label, which holds nothing if there is none.
func (s Set) cutAt(label Label) (before string, entry Entry, after string) {
	c := s.Entries()
	entries := c.rest
	for from := entries; c.Next(); from = c.rest {
		if order := c.Label.Compare(label); order == 0 {
			return entries[:len(entries)-len(from)], c.Entry, c.rest
		} else if order > 0 {
			return entries[:len(entries)-len(from)], Entry{Label: label}, from
		}
	}
	return entries, Entry{Label: label}, ""
}

// addEntries copies a run of entries from another level.
func (b *Builder) addEntries(entries string) {
	if entries == "" {
		return
	}
	start := len(b.buf)
	b.buf = append(b.buf, entries...)
	b.buf[start] &^= flagIndexed
	b.count += countEntries(entries)
}

func countEntries(entries string) (count int) {
	for ; entries != ""; count++ {
		_, rest := cutLabel(entries)
		_, entries = cutBelow(entries[0], rest)
	}
	return count
}
