package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fieldmerge/fieldmerge/fieldpath"
	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/words"
	"github.com/fieldmerge/fieldmerge/managedfields"
)

// fewestInCommon is the number of objects from which an edit stands once for all of them.
const fewestInCommon = 3

// pathInLikeObjects has [*] for a container that is alone in its list. Such a container
// is often named for its object, and [*] loses nothing.
func pathInLikeObjects(field *managedfields.Field) string {
	path, text := field.Path(), ""
	for above, depth := field.Parent, len(path)-1; depth > 0; above, depth = above.Parent, depth-1 {
		if above.Element.Key == nil || len(above.Parent.Children) > 1 {
			continue
		}
		if list := above.Parent.Element.FieldName; list != nil && (*list == "containers" || *list == "initContainers") {
			path, text = path[:depth-1], "[*]"+fieldpath.FormatPath(path[depth:])+text
		}
	}
	return fieldpath.FormatPath(path) + text
}

// commonEdit is the same row in several objects.
type commonEdit struct {
	objects []*planText
	rows    []*planRow
}

// identity is equal for the rows that say the same, or "".
func (r *planRow) identity() string {
	if r.anywhere == "" {
		return ""
	}
	parts := append([]string{r.sign}, r.notes...)
	if r.fields == 0 {
		parts = append(parts, r.anywhere)
		for _, value := range r.values {
			parts = append(parts, inline(value))
		}
	}
	return strings.Join(parts, "\n")
}

// commonSections marks the rows that many objects have, and returns a section for each
// set of such objects.
func (r *Plans) commonSections() (sections []section) {
	var edits []*commonEdit
	byIdentity := map[string]*commonEdit{}
	for _, t := range r.texts {
		for i := range t.rows {
			identity := t.rows[i].identity()
			if identity == "" || r.Full {
				continue
			}
			edit := byIdentity[identity]
			if edit == nil {
				edit = &commonEdit{}
				byIdentity[identity], edits = edit, append(edits, edit)
			}
			// Items that share a key can give one object the same row twice.
			if len(edit.objects) == 0 || edit.objects[len(edit.objects)-1] != t {
				edit.objects, edit.rows = append(edit.objects, t), append(edit.rows, &t.rows[i])
			}
		}
	}
	edits = slices.DeleteFunc(edits, func(e *commonEdit) bool { return len(e.objects) < fewestInCommon })
	for len(edits) > 0 {
		objects, m, counts := edits[0].objects, r.blankMargin(), actionCounts{}
		edits = slices.DeleteFunc(edits, func(e *commonEdit) bool {
			if !slices.Equal(e.objects, objects) {
				return false
			}
			row := e.merged()
			m.draw("  ", row.row)
			m.cut = m.cut || row.fields > 0
			counts.add(row.counts)
			return true
		})
		m.nameObjects(objects) // last, so that a long list is cut before the edit is
		r.cut = r.cut || m.cut
		sections = append(sections, section{title: words.Count(len(objects), "object") + " alike", summary: counts.String(), body: m.String()})
	}
	return sections
}

// merged returns the one row for all objects.
func (e *commonEdit) merged() planRow {
	merged := *e.rows[0]
	if merged.fields > 0 {
		merged.fields, merged.counts = 0, actionCounts{}
	}
	for _, row := range e.rows {
		row.isCommon = true
		if row.fields > 0 {
			merged.fields += row.fields
			merged.counts.add(row.counts)
			merged.countFields()
		} else if row.path != merged.path {
			merged.path = merged.anywhere
		}
	}
	return merged
}

// nameObjects adds a line for each kind and namespace.
func (m *margin) nameObjects(objects []*planText) {
	var places []string
	names := map[string][]string{}
	for _, t := range objects {
		place := t.id.Kind
		if t.id.Namespace != "" {
			place = fmt.Sprintf("%s in %s", place, t.id.Namespace)
		}
		if names[place] == nil {
			places = append(places, place)
		}
		names[place] = append(names[place], t.id.Name)
	}
	for _, place := range places {
		m.say("  ", m.painter.Paint(term.Bold, term.Escape(place))+": "+term.Escape(strings.Join(names[place], ", ")))
	}
}
