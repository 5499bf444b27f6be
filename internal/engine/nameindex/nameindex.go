// Package nameindex finds a field by name faster than a Go map does, which
// matters because every walk does it once for each field of an object.
package nameindex

// Beyond this many names the cheap hash could cluster, so a Go map takes over.
const maxSmall = 64

// An Index maps a fixed list of names to their positions.
type Index struct {
	names []string
	slots []uint8 // position+1, open addressing; a power of two, mostly free
	large map[string]int
}

// New indexes names, which must be distinct.
func New(names []string) Index {
	index := Index{names: names}
	if len(names) > maxSmall {
		index.large = make(map[string]int, len(names))
		for i, name := range names {
			index.large[name] = i
		}
		return index
	}
	if len(names) == 0 {
		return index
	}
	size := 8
	for size < 4*len(names) {
		size *= 2
	}
	index.slots = make([]uint8, size)
	for i, name := range names {
		slot := hash(name)
		for index.slots[slot&(size-1)] != 0 {
			slot++
		}
		index.slots[slot&(size-1)] = uint8(i + 1)
	}
	return index
}

func hash(name string) int {
	n := len(name)
	if n == 0 {
		return 0
	}
	return n*5 + int(name[0])*3 + int(name[n/2])*7 + int(name[n-1])
}

// Find returns the position of name, or -1.
func (x *Index) Find(name string) int {
	if len(x.slots) == 0 {
		if x.large != nil {
			if i, ok := x.large[name]; ok {
				return i
			}
		}
		return -1
	}
	for slot := hash(name); ; slot++ {
		i := int(x.slots[slot&(len(x.slots)-1)]) - 1
		if i < 0 || x.names[i] == name {
			return i
		}
	}
}
