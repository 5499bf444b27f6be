package packed

// A seeker finds the entries of a level for labels that come in order. Each
// entry is found at most once.
type seeker struct {
	Cursor
	level   Set
	pending bool // the cursor's entry has not been passed
}

// start works in place, since copying a seeker costs as much as a step through a small level.
func (s *seeker) start(level Set) {
	s.level = level
	s.rest, _ = level.split()
}

// After this many entries in a row that do not match, a search is faster than steps.
const longestWalk = 16

func (s *seeker) seek(label Label) bool {
	for passed := 1; s.pending || s.Next(); passed++ {
		order := s.Label.Compare(label)
		s.pending = order > 0
		if order >= 0 {
			return order == 0
		}
		if passed == longestWalk {
			s.skipBefore(label)
		}
	}
	return false
}

// skipBefore passes the entries that sort before label, if the level has offsets.
func (s *seeker) skipBefore(label Label) {
	entries, offsets := s.level.split()
	if offsets == "" {
		return
	}
	i, _ := search(entries, offsets, label)
	if 4*i == len(offsets) {
		s.rest = ""
	} else if rest := entries[uint32At(offsets, 4*i):]; len(rest) < len(s.rest) {
		s.rest = rest
	}
}
