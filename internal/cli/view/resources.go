package view

import (
	"strconv"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/selector"
)

// Resources prints the answer of resources.
func (o Output) Resources(resources []selector.Resource) error {
	if o.ForPeople() {
		return o.print(resourceTable(resources))
	}
	records := o.encoding().Items(o.Out)
	for _, r := range resources {
		if err := records.Add(newResourceRecord(r)); err != nil {
			return err
		}
	}
	return records.Close()
}

func resourceTable(resources []selector.Resource) string {
	var table term.Table
	table.Row("NAME", "SHORTNAMES", "APIVERSION", "PREFERRED", "NAMESPACED", "KIND", "CATEGORIES")
	for _, r := range resources {
		cells := []string{
			r.Plural, strings.Join(r.ShortNames, ","), r.GroupVersion().String(),
			strconv.FormatBool(r.Preferred), strconv.FormatBool(r.Namespaced), r.Kind, strings.Join(r.Categories, ","),
		}
		for i, cell := range cells {
			cells[i] = term.Escape(cell)
		}
		table.Row(cells...)
	}
	return table.String()
}

type resourceRecord struct {
	Name       string   `json:"name"`
	Singular   string   `json:"singular"`
	Kind       string   `json:"kind"`
	APIVersion string   `json:"apiVersion"`
	Preferred  bool     `json:"preferred"`
	Namespaced bool     `json:"namespaced"`
	ShortNames []string `json:"shortNames"`
	Categories []string `json:"categories"`
	Verbs      []string `json:"verbs"`
}

func newResourceRecord(r selector.Resource) *resourceRecord {
	orEmpty := func(texts []string) []string { return append([]string{}, texts...) }
	return &resourceRecord{
		Name: r.Plural, Singular: r.Singular, Kind: r.Kind, APIVersion: r.GroupVersion().String(),
		Preferred: r.Preferred, Namespaced: r.Namespaced,
		ShortNames: orEmpty(r.ShortNames), Categories: orEmpty(r.Categories), Verbs: orEmpty(r.Verbs),
	}
}
