package packed

// Branches yields the label and the level below of each entry that has one. It
// passes over leaves much faster than a Cursor does.
func (s Set) Branches(yield func(Label, Set) bool) {
	for entries, _ := s.split(); entries != ""; {
		header := entries[0]
		text, rest := cutSized(entries[1:])
		if entries = rest; header&flagBelow == 0 {
			continue
		}
		var below Set
		if below, entries = cutBelow(header, rest); !yield(Label{LabelKind(header & kindMask), text}, below) {
			return
		}
	}
}
