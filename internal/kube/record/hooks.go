package record

// Package managedfields sets these, so that the command can mask values without a public
// API for it. Each takes a pointer to that package's type of the same name.
var (
	OfPlan       func(plan any, mask Mask) *Plan
	OfCure       func(cure any, mask Mask) *Cure
	OfDifference func(difference any, mask Mask) Difference
	OfField      func(field any, mask Mask) Field
	OfEntry      func(entry any) Owner
)

// DraftPlan is Server.PlanApply without the search for a cure, which often costs more than
// the rest. addCure makes that search, and is nil if there is nothing to cure.
var DraftPlan func(server, request any) (plan any, addCure func(), err error)
