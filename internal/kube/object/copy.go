package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// maxDepth is the nesting that the API server's JSON decoder accepts. It also
// ends the walk of a value that contains itself.
const maxDepth = 10000

var errTooDeep = fmt.Errorf("nested more than %d levels deep, or contains itself", maxDepth)

// Copy returns a deep copy of a caller's object in which every number is an
// int64 or a float64. It fails, naming the path, on what JSON cannot hold.
func Copy(obj map[string]any) (map[string]any, error) {
	if obj == nil {
		return nil, nil
	}
	copied, fault := checkedCopy(obj, 0)
	if fault == nil {
		return copied.(map[string]any), nil
	}
	if errors.Is(fault.err, errTooDeep) {
		fault.reversed = fault.reversed[len(fault.reversed)-5:]
	}
	var path strings.Builder
	for i := len(fault.reversed) - 1; i >= 0; i-- {
		path.WriteString(fault.reversed[i])
	}
	return nil, fmt.Errorf("%s: %w", path.String(), fault.err)
}

// Normalized is [Copy] for a caller that only reads. It returns obj itself if the copy would be the same.
func Normalized(obj map[string]any) (map[string]any, error) {
	if isNormal(obj, 0) {
		return obj, nil
	}
	return Copy(obj)
}

func isNormal(v any, depth int) bool {
	switch v := v.(type) {
	case string, bool, int64, nil:
		return depth <= maxDepth
	case float64:
		return depth <= maxDepth && !math.IsNaN(v) && !math.IsInf(v, 0)
	case map[string]any:
		if v == nil || depth > maxDepth {
			return false
		}
		for _, item := range v {
			if !isNormal(item, depth+1) {
				return false
			}
		}
		return true
	case []any:
		return v != nil && depth <= maxDepth && !slices.ContainsFunc(v, func(item any) bool { return !isNormal(item, depth+1) })
	}
	return false
}

type copyFault struct {
	reversed []string
	err      error
}

func (f *copyFault) under(step string) *copyFault {
	f.reversed = append(f.reversed, step)
	return f
}

func checkedCopy(v any, depth int) (any, *copyFault) {
	if depth > maxDepth {
		return nil, &copyFault{err: errTooDeep}
	}
	var fault *copyFault
	switch v := v.(type) {
	case map[string]any:
		if v == nil {
			return map[string]any{}, nil
		}
		out := maps.Clone(v) // It hashes no name, so only what must change is stored again.
		for name, item := range v {
			if _, isText := item.(string); isText && depth < maxDepth {
				continue
			}
			out[name], fault = checkedCopy(item, depth+1)
			if fault != nil {
				return nil, fault.under("." + name)
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i], fault = checkedCopy(item, depth+1)
			if fault != nil {
				return nil, fault.under(fmt.Sprintf("[%d]", i))
			}
		}
		return out, nil
	}
	scalar, err := checkedScalar(v)
	if err != nil {
		return nil, &copyFault{err: err}
	}
	return scalar, nil
}

func checkedScalar(v any) (any, error) {
	switch n := v.(type) {
	case nil, string, bool, int64:
		return v, nil
	case int, int8, int16, int32:
		return reflect.ValueOf(v).Int(), nil
	case uint, uint8, uint16, uint32, uint64:
		unsigned := reflect.ValueOf(v).Uint()
		if unsigned > math.MaxInt64 {
			return nil, fmt.Errorf("%d does not fit in an int64", unsigned)
		}
		return int64(unsigned), nil
	case float32:
		return checkedScalar(float64(n))
	case float64:
		if math.IsNaN(n) || math.IsInf(n, 0) {
			return nil, fmt.Errorf("%v is not a JSON number", n)
		}
		return v, nil
	case json.Number:
		if whole, err := n.Int64(); err == nil {
			return whole, nil
		}
		return n.Float64()
	}
	return nil, fmt.Errorf("a %T is not unstructured data: use map[string]any, []any or a scalar", v)
}

// Clone returns a deep copy of data that is known to be sound.
func Clone[T any](v T) T {
	cloned, _ := clone(v).(T)
	return cloned
}

func clone(v any) any {
	switch v := v.(type) {
	case map[string]any:
		out := maps.Clone(v)
		for name, item := range v {
			if IsContainer(item) {
				out[name] = clone(item)
			}
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = clone(item)
		}
		return out
	}
	return v
}
