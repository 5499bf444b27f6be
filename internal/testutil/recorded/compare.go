package recorded

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fieldmerge/fieldmerge/internal/kube/object"
)

// Now returns the time to set the clock to: the greatest in the result's
// entries, or one second after the greatest in the live ones if that is later.
func (s Step) Now() time.Time {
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

// Comparable returns a copy of a result or a prediction without the metadata
// that the server assigns, and without the given JSON pointers.
func Comparable(obj map[string]any, pointers ...string) map[string]any {
	copied := object.Clone(obj)
	assigned := []string{"/metadata/uid", "/metadata/resourceVersion", "/metadata/generation", "/metadata/creationTimestamp"}
	for _, pointer := range slices.Concat(assigned, pointers) {
		remove(copied, strings.Split(pointer, "/")[1:])
	}
	return copied
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

func remove(v any, tokens []string) {
	token, rest := unescape.Replace(tokens[0]), tokens[1:]
	switch v := v.(type) {
	case map[string]any:
		if len(rest) == 0 {
			delete(v, token)
		} else {
			remove(v[token], rest)
		}
	case []any:
		if i, err := strconv.Atoi(token); err == nil && i < len(v) && len(rest) > 0 {
			remove(v[i], rest)
		}
	}
}
