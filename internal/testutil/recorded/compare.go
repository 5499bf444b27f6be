package recorded

import (
	"time"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Now returns the time to set the clock to: the greatest in the result's
// entries, or one second after the greatest in the live ones if that is later.
func (s Step) Now() time.Time {
	if !s.Clock.IsZero() {
		return s.Clock
	}
	now := latest(s.Result)
	if afterLive := latest(s.Live).Add(time.Second); afterLive.After(now) {
		return afterLive
	}
	return now
}

func latest(obj map[string]any) time.Time {
	greatest := time.Unix(0, 0).UTC()
	for _, item := range object.List(obj, "metadata", "managedFields") {
		entry, _ := item.(map[string]any)
		if at, err := time.Parse(time.RFC3339, object.String(entry, "time")); err == nil && at.After(greatest) {
			greatest = at
		}
	}
	return greatest
}

// Comparable returns a copy of a result or a prediction without the metadata that the
// server assigns to every object.
func Comparable(obj map[string]any) map[string]any {
	copied := object.Clone(obj)
	for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
		object.Delete(copied, "metadata", name)
	}
	return copied
}
