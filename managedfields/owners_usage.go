package managedfields

import "slices"

// Usage counts the stored fields that one manager owns in one object.
type Usage struct {
	Manager string
	// Entries are the manager's, one for each operation, subresource and version.
	Entries []*Entry
	// Sole fields have no other manager; Shared fields have.
	Sole, Shared int
}

// Usage returns the share of each manager, in the order of the entries.
func (o *Ownership) Usage() []Usage {
	var usages []Usage
	position := map[string]int{}
	for i := range o.Entries {
		entry := &o.Entries[i]
		if _, seen := position[entry.Manager]; !seen {
			position[entry.Manager] = len(usages)
			usages = append(usages, Usage{Manager: entry.Manager})
		}
		usage := &usages[position[entry.Manager]]
		usage.Entries = append(usage.Entries, entry)
	}
	var managers []int
	o.Root.walk(func(field *Field) bool {
		managers = managers[:0]
		for _, owner := range field.Owners {
			if at := position[owner.Manager]; !slices.Contains(managers, at) {
				managers = append(managers, at)
			}
		}
		for _, at := range managers {
			if len(managers) == 1 {
				usages[at].Sole++
			} else {
				usages[at].Shared++
			}
		}
		return !field.Atomic
	})
	return usages
}
