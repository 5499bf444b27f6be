package managedfields

// MergesToNothing tells whether the short cut of NeedsApply answers, and what its definition says.
func (s Server) MergesToNothing(request Request) (shortCut, needed bool) {
	held, _ := goObjectOf(request.Live)
	sent, _ := goObjectOf(request.Object)
	kind, err := s.Catalog.Lookup(sent.kind.APIVersion(), sent.kind.Kind)
	if err != nil || held.isNil() {
		return false, true
	}
	needed, _ = s.predictsAWrite(held, sent, request)
	return s.mergesToNothing(kind, held, sent, request), needed
}
