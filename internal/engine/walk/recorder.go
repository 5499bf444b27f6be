package walk

import "github.com/fieldmerge/fieldmerge/internal/engine/packed"

// A recorder builds a set of the places at which a walk finds something. It
// opens the levels on the way to a place only then, so a walk that finds nothing
// writes and allocates nothing.
type recorder struct {
	out  *packed.Builder
	open []packed.Mark // one for each label at the start of the walker's path
}

// record is called as the walk leaves the last label of path.
func (r *recorder) record(path []packed.Label, member bool) {
	if member || len(r.open) == len(path) {
		r.write(path, member)
	}
}

func (r *recorder) write(path []packed.Label, member bool) {
	last := len(path) - 1
	if len(r.open) > last {
		r.out.Close(r.open[last], member)
		r.open = r.open[:last]
		return
	}
	if r.out == nil {
		r.out = packed.NewBuilder()
	}
	for len(r.open) < last {
		r.open = append(r.open, r.out.Open(path[len(r.open)]))
	}
	r.out.Leaf(path[last])
}

// finish returns the set, and makes the recorder ready for another walk.
func (r *recorder) finish() (set packed.Set) {
	if r.out != nil {
		set, r.out = r.out.FinishUnsorted(), nil
	}
	return set
}

// finishSorted is finish after a walk in label order. If the set equals known,
// that string is reused.
func (r *recorder) finishSorted(known packed.Set) (set packed.Set) {
	if r.out != nil {
		set, r.out = r.out.FinishAs(known), nil
	}
	return set
}
