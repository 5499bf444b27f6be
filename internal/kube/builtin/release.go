package builtin

import (
	"fmt"
	"regexp"
	"strconv"
)

// A Release is a minor release of Kubernetes: 34 is 1.34.
type Release int

// The releases that the data covers. It comes from a server of the oldest, and
// from the Go modules of the others.
const (
	Oldest Release = 34
	Newest Release = 38
)

func (r Release) String() string { return fmt.Sprintf("1.%d", int(r)) }

var releaseInVersion = regexp.MustCompile(`^v?1\.(\d{2,3})($|[.+-])`)

// ParseRelease reads a version such as "1.34" or "v1.34.3-eks-1".
func ParseRelease(version string) (Release, bool) {
	match := releaseInVersion.FindStringSubmatch(version)
	if match == nil {
		return 0, false
	}
	minor, err := strconv.Atoi(match[1])
	return Release(minor), err == nil
}

// Nearest returns the covered release that is nearest to a version. For text that
// names none, that is the newest.
func Nearest(version string) Release {
	if release, ok := ParseRelease(version); ok {
		return min(max(release, Oldest), Newest)
	}
	return Newest
}
