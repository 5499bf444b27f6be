package input

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/kube/object"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

// census is what the objects so far have shown.
type census struct {
	objects, untracked int
	firstUntracked     manifest.ID
	managers           map[string]bool
}

func (c *census) add(obj *manifest.Object) {
	if c.objects == 0 {
		c.managers = map[string]bool{}
	}
	c.objects++
	entries := object.ManagedFields(obj.Content)
	for _, entry := range entries {
		fields, _ := entry.(map[string]any)
		c.managers[object.String(fields, "manager")] = true
	}
	if len(entries) == 0 && !obj.IsCRD() {
		c.untracked++
		c.firstUntracked = cmp.Or(c.firstUntracked, obj.ID())
	}
}

// noteUntracked tells of the objects that have no managedFields.
func (c *census) noteUntracked(console *term.Console, inFiles bool) {
	cause := "tracking is off until the next apply"
	if inFiles {
		cause = "kubectl get leaves them out unless it is given --show-managed-fields"
	}
	if c.untracked == 1 {
		console.Notef("%s has no managedFields: %s", c.firstUntracked, cause)
	} else if c.untracked > 1 {
		console.Notef("%d objects have no managedFields, such as %s: %s", c.untracked, c.firstUntracked, cause)
	}
}

// absence returns a warning if no object has the manager, and whether it names another.
func (c *census) absence(manager string) (warning string, suggests bool) {
	if c.managers[manager] || len(c.managers) == 0 {
		return "", false
	}
	warning = fmt.Sprintf("no object has the manager %q", manager)
	if meant, ok := words.Nearest(manager, slices.Collect(maps.Keys(c.managers))); ok {
		return fmt.Sprintf("%s; did you mean %q?", warning, meant), true
	}
	return warning, false
}

// Explain tells, after the last object, why the answer may be shorter than the
// user expects: objects without managedFields, and managers that are in none.
func (s *Source) Explain(managers ...string) {
	s.seen.noteUntracked(s.Console, len(s.Files) > 0)
	for _, manager := range managers {
		if warning, _ := s.seen.absence(manager); warning != "" {
			s.Warnf("%s", warning)
		}
	}
}

// NoteUntracked tells of the live objects that have no managedFields.
func (l *Live) NoteUntracked() { l.seen.noteUntracked(l.Console, !l.InCluster) }

// CheckManager warns of a name that owns nothing, if one that does is near it. A new
// manager is no mistake, and neither is kubectl beside the names of its other commands.
func (l *Live) CheckManager(manager string) {
	if warning, suggests := l.seen.absence(manager); suggests && manager != "kubectl" {
		l.Warnf("%s", warning)
	}
}
