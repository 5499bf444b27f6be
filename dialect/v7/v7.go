// Package v7 switches the whole process to the dialect of structured-merge-diff
// v7, which Kubernetes 1.38 uses. Import it for that effect alone:
//
//	import _ "github.com/fieldmerge/fieldmerge/dialect/v7"
//
// Every package of the dropin/v7 module does so. The engine then writes FieldsV1
// and JSON with v7's bytes, and fails as v7 does. Without the import it follows
// v6. Either dialect reads what the other wrote. docs/compatibility.md lists the
// differences.
package v7

import "github.com/fieldmerge/fieldmerge/internal/engine/dialect"

func init() { dialect.Current = dialect.V7 }
