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

// The conversions of FieldsV1, and the definitions that they must agree with.
var (
	ReadFieldsV1, ReadThroughText   = readFieldsV1, readThroughText
	WriteFieldsV1, WriteThroughText = writeFieldsV1, writeThroughText
)

// Identity is the key by which the server tells owners apart.
func (e Entry) Identity() string { return e.owner() }

// MergesOtherwise is the short cut by which a plan decides to compare with the corrected mode.
func (s Server) MergesOtherwise(request Request) bool {
	w, err := s.predict(request, OperationApply)
	return err == nil && w.mergesOtherwise()
}

// PlanWithBothTrees plans an apply as if it were not known that nothing changes.
func (s Server) PlanWithBothTrees(request Request) *Plan {
	w, _ := s.predict(request, OperationApply)
	w.result.Unchanged = false
	p := s.newPlanner(request, w.result)
	p.write, w.result.Unchanged = w, true
	plan := p.planApply(nil)
	if p.needsCure(plan) {
		p.addCure(plan, request)
	}
	return plan
}

// How items are paired, and the definition of that.
var PairItems, PairByIdentity = pairItems, pairByIdentity
