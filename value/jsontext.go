//go:build go1.27 && goexperiment.jsonv2

package value

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
)

// ValueMarshalJSONTo writes v to enc, with sorted keys. It needs Go 1.27.
func ValueMarshalJSONTo(enc *jsontext.Encoder, v Value) error { //nolint:revive // The reference has this name.
	return encodeNode(enc, nodeOf(v))
}

// encodeNode relies on the encoder's limit of depth to end a cyclic list.
func encodeNode(enc *jsontext.Encoder, n datum.Node) error {
	switch n = n.Parsed(); n.Kind() {
	case datum.String:
		return enc.WriteToken(jsontext.String(n.Text())) // enc decides about invalid UTF-8
	case datum.Float:
		n = datum.Of(n.Float()) // widens a float32
	case datum.List:
		err := enc.WriteToken(jsontext.BeginArray)
		for i := 0; i < n.Len() && err == nil; i++ {
			err = encodeNode(enc, n.At(i))
		}
		if err != nil {
			return err
		}
		return enc.WriteToken(jsontext.EndArray)
	case datum.Invalid, datum.Absent:
		if err := n.Err(); err != nil {
			return err
		}
		return errors.New("cannot marshal unknown value type to json")
	}
	text, err := datum.AppendJSON(enc.AvailableBuffer(), n, dialect.V7.Spelling)
	if err != nil {
		return err
	}
	return enc.WriteValue(text)
}

// MarshalJSONTo writes the fields in their order: as an object in the v7 dialect,
// and otherwise as the list that encoding/json makes of any slice. It needs Go 1.27.
func (f *FieldList) MarshalJSONTo(enc *jsontext.Encoder) error {
	if !dialect.Current.FieldListIsObject {
		return json.MarshalEncode(enc, []Field(*f))
	}
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, field := range *f {
		if err := enc.WriteToken(jsontext.String(field.Name)); err != nil {
			return err
		}
		if err := ValueMarshalJSONTo(enc, field.Value); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// UnmarshalJSONFrom reads the form that MarshalJSONTo writes. An object's fields
// are sorted by name, and its numbers become floats. It needs Go 1.27.
func (f *FieldList) UnmarshalJSONFrom(parser *jsontext.Decoder) error {
	if !dialect.Current.FieldListIsObject {
		return json.UnmarshalDecode(parser, (*[]Field)(f))
	}
	first, err := parser.ReadToken()
	if err != nil {
		return fmt.Errorf("parsing JSON: %w", err)
	}
	var fields FieldList
	switch first.Kind() {
	case 'n':
	case '{':
		if fields, err = decodeFields(parser); err != nil {
			return fmt.Errorf("parsing JSON: %w", err)
		}
	default:
		return errors.New("expected object")
	}
	fields.Sort()
	*f = fields
	return nil
}

// decodeFields reads the rest of an object that has been opened.
func decodeFields(parser *jsontext.Decoder) (fields FieldList, _ error) {
	for {
		token, err := parser.ReadToken()
		if err != nil || token.Kind() == '}' {
			return fields, err
		}
		name := token.String() // the next read invalidates the token
		var data any
		if err := json.UnmarshalDecode(parser, &data); err != nil {
			return nil, err
		}
		fields = append(fields, Field{Name: name, Value: NewValueInterface(data)})
	}
}
