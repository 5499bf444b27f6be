package typed

import (
	"github.com/fieldmerge/fieldmerge/internal/engine/dialect"
	"github.com/fieldmerge/fieldmerge/internal/engine/jsonwire"
)

// FromJSON reads one JSON document as Kubernetes does: an integer that fits in an
// int64 stays exact, any other number is a float, each byte of invalid UTF-8
// becomes U+FFFD, and of repeated names the last wins. Prefer it to FromYAML for
// JSON, since YAML 1.1 refuses \/ and surrogate pairs. It does not keep text.
func (p ParseableType) FromJSON(text []byte, opts ...ValidationOptions) (*TypedValue, error) {
	data, err := jsonwire.Decode(jsonwire.ValidUTF8(jsonwire.View(text)), jsonwire.Options{Integers: true, Detach: true})
	if err != nil {
		return nil, dialect.Current.SyntaxPrefix.Wrap(err)
	}
	return p.FromUnstructured(data, opts...)
}
