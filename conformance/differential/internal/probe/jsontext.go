//go:build v7

package probe

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"

	"github.com/fieldmerge/fieldmerge/value"
)

// Encoded writes data, alone and in a key, through the API that v7 adds.
func Encoded(data any) Report {
	v := value.NewValueInterface(data)
	key := value.FieldList{{Name: "z<", Value: v}, {Name: "a", Value: v}}
	write := func(to func(*jsontext.Encoder) error) any {
		var text bytes.Buffer
		err := to(jsontext.NewEncoder(&text))
		return bytesOrError(text.Bytes(), err)
	}
	return Report{
		"ValueMarshalJSONTo": write(func(enc *jsontext.Encoder) error { return value.ValueMarshalJSONTo(enc, v) }),
		"MarshalJSONTo":      write(key.MarshalJSONTo),
		"json.Marshal":       bytesOrError(json.Marshal(&key)),
	}
}

// Decoded reads text into a key that has a field already.
func Decoded(text []byte) Report {
	read := func(into func(*value.FieldList) error) any {
		key := value.FieldList{{Name: "old", Value: value.NewValueInterface(1)}}
		result := []any{into(&key) == nil, key == nil}
		for _, field := range key {
			result = append(result, field.Name, dataOf(field.Value))
		}
		return result
	}
	return Report{
		"UnmarshalJSONFrom": read(func(key *value.FieldList) error {
			return key.UnmarshalJSONFrom(jsontext.NewDecoder(bytes.NewReader(text)))
		}),
		"json.Unmarshal": read(func(key *value.FieldList) error { return json.Unmarshal(text, key) }),
	}
}
