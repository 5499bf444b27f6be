package packed

import (
	"errors"
	"strconv"
	"sync"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
	"github.com/fieldmerge/fieldmerge/internal/engine/scratch"
)

var (
	errInvalidLabel = errors.New("invalid PathElement")
	errInvalidValue = errors.New("a path element holds a value that has no JSON form")
)

type writer struct {
	out   []byte
	name  []byte
	err   error
	usage scratch.Usage
}

var writers = sync.Pool{New: func() any { return new(writer) }}

// FieldsV1 returns the set in the FieldsV1 format.
func (s Set) FieldsV1() (text []byte, err error) {
	w := writers.Get().(*writer)
	if cap(w.out) < len(s) {
		w.out = make([]byte, 0, 2*len(s))
	}
	w.err = nil
	w.out = w.level(append(w.out[:0], '{'), s)
	if err = w.err; err == nil {
		err = dialect.Current.CheckCleaned(w.out)
	}
	if err == nil {
		text = append(text, w.out...)
	}
	if w.usage.Keep(len(w.out), cap(w.out)) {
		writers.Put(w)
	}
	return text, dialect.Current.ValuePrefix.Wrap(err)
}

// level appends the entries and the closing brace of an object.
func (w *writer) level(out []byte, s Set) []byte {
	c := s.Entries()
	for c.Next() {
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		if c.Label.Kind == FieldLabel {
			out = dialect.Current.AppendEscaped(append(out, `"f:`...), c.Label.Text)
		} else {
			var err error
			// One name serves the member and what is below it. As in the reference, the latter spells it.
			w.name, err = c.BelowLabel().AppendName(w.name[:0])
			if err != nil && w.err == nil {
				w.err = err
			}
			out = dialect.Current.AppendEscaped(append(out, '"'), jsonwire.View(w.name))
		}
		switch {
		case c.Member && c.Below != "":
			out = w.level(append(out, `":{".":{}`...), c.Below)
		case c.HasBelow:
			out = w.level(append(out, `":{`...), c.Below)
		default:
			out = append(out, `":{}`...)
		}
	}
	return append(out, '}')
}

// AppendName appends the label as FieldsV1 names it, before escaping.
func (l Label) AppendName(dst []byte) (_ []byte, err error) {
	switch l.Kind {
	case FieldLabel:
		return append(append(dst, "f:"...), l.Text...), nil
	case KeyLabel:
		dst = append(dst, "k:{"...)
		start := len(dst)
		for name, encoded := range l.KeyFields {
			if len(dst) > start {
				dst = append(dst, ',')
			}
			dst = append(dialect.Current.AppendEscaped(append(dst, '"'), name), `":`...)
			if dst, _, err = appendJSONValue(dst, encoded); err != nil {
				break
			}
		}
		return append(dst, '}'), err
	case ValueLabel:
		dst = append(dst, "v:"...)
		start := len(dst)
		if dst, _, err = appendJSONValue(dst, l.Text); err == nil {
			err = dialect.Current.CheckCleaned(dst[start:]) // v7 checks no key in this way
		}
		return dst, err
	case IndexLabel:
		return strconv.AppendInt(append(dst, "i:"...), int64(l.Position()), 10), nil
	}
	return dst, errInvalidLabel
}

// appendJSONValue appends the first value of s as JSON, and returns the rest.
func appendJSONValue(dst []byte, s string) (_ []byte, rest string, err error) {
	switch s[0] {
	case tagString:
		text, rest := cutSized(s[1:])
		return dialect.Current.AppendString(dst, text), rest, nil
	case tagInt:
		return strconv.AppendInt(dst, int64(numberBits(s)), 10), s[numberSize:], nil
	case tagFloat:
		dst, err = dialect.Current.AppendFloat(dst, numberAsFloat(s), 64)
		return dst, s[numberSize:], err
	case tagFloat32:
		if dialect.Current.WidensFloat32 {
			dst, err = dialect.Current.AppendFloat(dst, numberAsFloat(s), 64)
			return dst, s[numberSize:], err
		}
	case tagList:
		return appendJSONList(dst, s[1:])
	}
	data, rest := CutValue(s)
	dst, err = datum.AppendJSON(dst, datum.Of(data), dialect.Current.Spelling)
	return dst, rest, err
}

// appendJSONList appends the values of s up to the end of their list.
func appendJSONList(dst []byte, s string) (_ []byte, rest string, err error) {
	dst = append(dst, '[')
	for s[0] != tagEnd {
		if dst, s, err = appendJSONValue(dst, s); err != nil {
			return dst, "", err
		}
		if s[0] != tagEnd {
			dst = append(dst, ',')
		}
	}
	return append(dst, ']'), s[1:], nil
}
