// Package reference is package probe and the scenario engine, compiled against
// the reference. All files but this one and shuffle.go are generated from theirs,
// by the differential tests' -update flag.
package reference

import (
	"errors"

	"sigs.k8s.io/structured-merge-diff/v6/merge"
)

func useCorrectedMode(*merge.UpdaterBuilder) error {
	return errors.New("the reference has no corrected mode")
}
