package cli

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/term"

	"github.com/fieldmerge/fieldmerge/internal/render"
)

const isWindows = runtime.GOOS == "windows"

// printf writes results. The caller escapes what comes from the input.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(a.out, format, args...) // a.out keeps the error.
}

// painter colours results, as --color, NO_COLOR and the terminal allow.
func (a *app) painter() render.Painter { return a.painterFor(a.stdout) }

func (a *app) painterFor(w io.Writer) render.Painter {
	if a.color.value != "auto" {
		return a.color.value == "always"
	}
	// The old console of Windows prints escapes as text.
	oldConsole := isWindows && os.Getenv("WT_SESSION") == "" && os.Getenv("TERM") == ""
	return render.Painter(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !oldConsole && isTerminal(w))
}

// masker hides the secrets of object, unless --show-secrets is given.
func (a *app) masker(object map[string]any) render.Masker {
	if a.showSecrets {
		return render.Masker{}
	}
	return render.MaskerFor(object)
}

// columns returns the width of the terminal that takes results, or else COLUMNS,
// or else 0.
func (a *app) columns() int {
	if f, ok := a.stdout.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
			return columns
		}
	}
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS")) // Unset is 0.
	return max(columns, 0)
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
