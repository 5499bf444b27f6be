package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/testutil/dump"
)

// A List of this size is read item by item, so the commands are at work by the
// time that they find its end missing.
func TestALargeListThatIsCutShortFails(t *testing.T) {
	path := writeCopies(t, "web-live.yaml", term.FormatJSON, 750)
	info, err := os.Stat(path)
	check(t, err)
	check(t, os.Truncate(path, info.Size()-int64(len(",\n  \"kind\": \"List\"\n}\n"))))

	for line, printsEarly := range map[string]bool{
		"owners --field .spec.replicas -o json": true,
		"extract --manager gitops -o json":      true,
		"managers":                              false,
	} {
		got := ask(t, line, "-f", path)
		if got.code != exitFailure || !strings.HasPrefix(got.stderr, "error: "+path+":") || !strings.HasSuffix(got.stderr, "is the file truncated?\n") {
			t.Errorf("%s: exit code %d, stderr %q", line, got.code, got.stderr)
		}
		if printed := got.stdout != ""; printed != printsEarly {
			t.Errorf("%s: printed something: %t, want %t", line, printed, printsEarly)
		}
		if _, err := manifest.Parse("stdout", []byte(got.stdout)); printsEarly && err == nil {
			t.Errorf("%s: the output looks complete", line)
		}
	}
}

func writeCopies(t testing.TB, example string, format term.Format, count int) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), example)
	check(t, dump.Write(path, filepath.Join(repository, "examples", example), format, count))
	return path
}
