package object

import (
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Kubernetes' parser spends minutes on 1e-999999999, and on very many digits.
const longestQuantity = 400

var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// ParseQuantity reads a string or a number as a resource quantity, such as "500m".
func ParseQuantity(v any) (resource.Quantity, bool) {
	text := fmt.Sprint(v)
	if number, isFloat := v.(float64); isFloat {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if len(text) > longestQuantity || hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}
