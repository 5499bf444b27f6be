package typed

import (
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

// stringifyKeys makes every key in data a string, in place. Of several faults it
// returns the same one every time.
func stringifyKeys(data any) (faults ValidationErrors) {
	switch data := data.(type) {
	case []any:
		for i, item := range data {
			faults = stringifyKeys(item)
			if faults != nil {
				return faults.WithPrefix(fmt.Sprintf("[%d]", i))
			}
		}
	case map[any]any:
		allStrings := true
		for key, child := range data {
			_, isString := key.(string)
			allStrings = allStrings && isString
			if below := stringifyKeys(child); below != nil {
				faults = append(faults, below.WithPrefix("."+datum.KeyText(key))...)
			}
		}
		if !allStrings {
			faults = append(faults, renameKeys(data)...)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return ValidationErrors{slices.MinFunc(faults, func(a, b ValidationError) int { return strings.Compare(a.Error(), b.Error()) })}
}

// renameKeys refills the map, because a NaN key cannot be deleted.
func renameKeys(data map[any]any) (faults ValidationErrors) {
	renamed := make(map[any]any, len(data))
	for key, child := range data {
		name := datum.KeyText(key)
		if key == nil {
			faults = append(faults, ValidationError{ErrorMessage: "a key may not be null"})
		} else if _, taken := renamed[name]; taken {
			faults = append(faults, ValidationError{"." + name, "two keys read as this name"})
		}
		renamed[name] = child
	}
	clear(data)
	maps.Copy(data, renamed)
	return faults
}
