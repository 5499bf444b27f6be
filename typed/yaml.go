package typed

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v2"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// decodeOnly reads the one document in text. Empty text leaves target as it is,
// and empty documents may follow.
func decodeOnly(text YAMLObject, target any, strict bool) error {
	decoder := yaml.NewDecoder(strings.NewReader(string(text)))
	decoder.SetStrict(strict)
	err := decoder.Decode(target)
	for err == nil {
		var another any
		err = decoder.Decode(&another)
		if another != nil {
			return errors.New("yaml: expected one document, but found a second")
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkAliases refuses data that is far larger than its text. The decoder limits how
// many values aliases add, but not how long those are.
func checkAliases(data any, text YAMLObject) error {
	const allowance, factor = 4 << 20, 10
	if strings.Contains(string(text), "*") && textBytes(data) > allowance+factor*len(text) {
		return errors.New("yaml: aliases expand the document to more than 4 MiB plus 10 times its size")
	}
	return nil
}

func textBytes(data any) (size int) {
	switch data := data.(type) {
	case string:
		return len(data)
	case []any:
		for _, item := range data {
			size += textBytes(item)
		}
	case map[any]any:
		for key, child := range data {
			size += textBytes(key) + textBytes(child)
		}
	}
	return size
}

// A keyFault is a key that has no name of its own.
type keyFault struct {
	message string
	// steps is the path backwards. Prefixing it at each level would be quadratic.
	steps []string
}

func (f *keyFault) within(step string) *keyFault {
	f.steps = append(f.steps, step)
	return f
}

func (f *keyFault) asError() ValidationErrors {
	slices.Reverse(f.steps)
	return ValidationErrors{{strings.Join(f.steps, ""), f.message}}
}

// earlier chooses between two faults in one map, whatever their order.
func earlier(a, b *keyFault) *keyFault {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	for i, j := len(a.steps)-1, len(b.steps)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		if a.steps[i] < b.steps[j] {
			return a
		} else if a.steps[i] > b.steps[j] {
			return b
		}
	}
	if cmp.Or(len(a.steps)-len(b.steps), strings.Compare(a.message, b.message)) < 0 {
		return a
	}
	return b
}

// stringifyKeys makes every key in data a string, in place. Of several faults it
// returns the same one every time.
func stringifyKeys(data any) (fault *keyFault) {
	switch data := data.(type) {
	case []any:
		for i, item := range data {
			if below := stringifyKeys(item); below != nil {
				return below.within(fmt.Sprintf("[%d]", i))
			}
		}
	case map[any]any:
		allStrings := true
		for key, child := range data {
			_, isString := key.(string)
			allStrings = allStrings && isString
			if below := stringifyKeys(child); below != nil {
				fault = earlier(fault, below.within("."+datum.KeyText(key)))
			}
		}
		if !allStrings {
			fault = earlier(fault, renameKeys(data))
		}
	}
	return fault
}

// renameKeys refills the map, because a NaN key cannot be deleted.
func renameKeys(data map[any]any) (fault *keyFault) {
	renamed := make(map[any]any, len(data))
	for key, child := range data {
		name := datum.KeyText(key)
		if key == nil {
			fault = earlier(fault, &keyFault{message: "a key may not be null"})
		} else if _, taken := renamed[name]; taken {
			fault = earlier(fault, &keyFault{"two keys read as this name", []string{"." + name}})
		}
		renamed[name] = child
	}
	clear(data)
	maps.Copy(data, renamed)
	return fault
}
