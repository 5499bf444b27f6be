package undo

import (
	"cmp"
)

// Place says where in its file a record is, and has the record's latest state.
type Place struct {
	offset int64
	length int
	key    Key
	state  State
}

// Index lists a file's records by object.
type Index struct {
	// Objects holds the places of each object's records, oldest first.
	Objects [][]Place
	// Torn tells that the last line was cut short, and is left out.
	Torn bool
	// Skipped has an error for each other line that cannot be used.
	Skipped []error

	byUID map[string]int
}

func (x *Index) add(record Record, place Place) {
	place.key, place.state = record.Key, cmp.Or(record.State, Sending)
	i, seen := x.byUID[record.UID]
	if !seen && record.isMark() {
		return // Its record is damaged, and has been reported.
	}
	if !seen {
		i, x.byUID[record.UID] = len(x.Objects), len(x.Objects)
		x.Objects = append(x.Objects, nil)
	}
	places := x.Objects[i]
	same := len(places) - 1
	for same >= 0 && places[same].key != record.Key {
		same--
	}
	switch {
	case record.isMark():
		if same >= 0 {
			places[same].mark(record.State, places[:same])
		}
	case same >= 0 && places[same].state == Written:
		// It was read before another run wrote it, so the server refuses this one.
	case same >= 0 && record.State == "":
		// The object was read again as it had been, so the earlier change never came.
		places[same] = place
	case record.Retry && seen:
		places[len(places)-1] = place
	default:
		x.Objects[i] = append(places, place)
	}
}

// mark sets the state. Once a change is stored, no earlier one with its key can have been.
func (p *Place) mark(state State, earlier []Place) {
	p.state = state
	for i := range earlier {
		if earlier[i].key == p.key && (state == Written || state == Erased) {
			earlier[i].state = Planned
		}
	}
}
