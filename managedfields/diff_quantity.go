package managedfields

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/fieldmerge/fieldmerge/schema"
)

// isQuantity goes by the type's name. A CRD has no such type and declares a
// quantity as integer-or-string, so there it goes by the usual places.
func isQuantity(field *Field) bool {
	if strings.HasSuffix(field.typ.Name, ".api.resource.Quantity") {
		return true
	}
	if field.typ.Scalar == nil || *field.typ.Scalar != schema.Untyped || field.Parent == nil {
		return false
	}
	parent := field.Parent.Element.FieldName
	return parent != nil && (*parent == "requests" || *parent == "limits")
}

// hugeExponent finds the quantities that would take minutes to compare.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func equalQuantities(a, b any) bool {
	x, okX := parseQuantity(a)
	y, okY := parseQuantity(b)
	return okX && okY && x.Cmp(y) == 0
}

func parseQuantity(v any) (resource.Quantity, bool) {
	const longest = 100
	text := fmt.Sprint(v)
	if len(text) > longest || hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}
