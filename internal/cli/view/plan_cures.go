package view

import (
	"fmt"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// mostCuresAlike is for how many objects a short plan cures the same fields.
const mostCuresAlike = 10

// cureCounts has the number of objects that keep the same fields for the same owners.
type cureCounts map[string]int

// WantsCure reports whether a plan's cure would be shown. It takes the plans in order.
func (r *Plans) WantsCure(plan *managedfields.Plan) bool {
	switch {
	case !r.ForPeople():
		return r.Explain || len(plan.Warnings) > 0
	case r.Summary:
		return false
	case r.Full || plan.Conflict != nil || plan.Refusals != nil || len(plan.Warnings) > 0:
		return true
	}
	var kept strings.Builder
	for _, change := range plan.Changes {
		if change.Action == managedfields.ActionKept || change.Reason == managedfields.ReasonAlias {
			fmt.Fprintln(&kept, change.Path, change.Owners)
		}
	}
	if r.cures == nil {
		r.cures = cureCounts{}
	}
	r.cures[kept.String()]++
	return r.cures[kept.String()] <= mostCuresAlike
}

// footer says how many cures were left out, if any were.
func (c cureCounts) footer() []string {
	leftOut := 0
	for _, count := range c {
		leftOut += max(count-mostCuresAlike, 0)
	}
	if leftOut == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The same fields stay in %s. --full looks for a cure for each.", words.Count(leftOut, "more object"))}
}
