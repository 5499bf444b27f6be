package object

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Kubernetes' parser spends minutes on 1e-999999999, and on very many digits.
const longestQuantity = 400

var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// ParseQuantity reads a string or a number as a resource quantity, such as "500m".
func ParseQuantity(v any) (resource.Quantity, bool) {
	switch v := v.(type) {
	case string:
		return ParseQuantityText(v)
	case float64:
		return ParseQuantityText(strconv.FormatFloat(v, 'f', -1, 64))
	}
	return ParseQuantityText(fmt.Sprint(v))
}

// ParseQuantityText is [ParseQuantity] for a string.
func ParseQuantityText(text string) (resource.Quantity, bool) {
	if len(text) > longestQuantity || strings.ContainsAny(text, "eE") && hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

// Same is Equal as the server's validation sees it: 1Ki is the same as 1024 in a list of
// resources, and an absent list is the same as an empty one.
func Same(a, b any) bool { return same(a, b, false) }

func same(a, b any, isQuantity bool) bool {
	switch a := a.(type) {
	case map[string]any:
		other, isMap := b.(map[string]any)
		for name, v := range a {
			if !Has(other, name) || !same(v, other[name], isQuantity || holdsQuantities[name]) {
				return false
			}
		}
		return isMap && len(a) == len(other)
	case []any:
		other, _ := b.([]any)
		return slices.EqualFunc(a, other, Same)
	case string:
		if !isQuantity || b == a {
			break
		}
		if x, ok := ParseQuantityText(a); ok {
			y, ok := ParseQuantity(b)
			return ok && x.Cmp(y) == 0
		}
	}
	return Equal(a, b) || a == nil && ShapeOf(b) == ListShape && IsEmpty(b)
}

// HoldsQuantities reports whether a field of this name is by convention a quantity, or a map of them.
func HoldsQuantities(name string) bool { return holdsQuantities[name] }

var holdsQuantities = map[string]bool{"limits": true, "requests": true, "overhead": true, "sizeLimit": true, "divisor": true}
