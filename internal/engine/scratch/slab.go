package scratch

// A Slab hands out small slices that never overlap, from few allocations. Each
// keeps its neighbours alive. The zero value is ready.
type Slab[T any] struct {
	free  []T
	taken int
}

// Take returns n zero elements, in a slice that is not nil.
func (s *Slab[T]) Take(n int) []T {
	if s.free == nil || len(s.free) < n {
		s.free = make([]T, max(n, min(4+s.taken/2, 256)))
	}
	part := s.free[:n:n]
	s.free, s.taken = s.free[n:], s.taken+n
	return part
}
