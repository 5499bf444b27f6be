package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// TestSurface compares the commands and flags with testdata/commands.txt. Each
// line there is a promise to users: add lines freely, and change or remove none.
func TestSurface(t *testing.T) {
	var b strings.Builder
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		for _, name := range append([]string{cmd.CommandPath()}, cmd.Aliases...) {
			fmt.Fprintln(&b, name)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { fmt.Fprintln(&b, cmd.CommandPath(), describeFlag(f)) })
		for _, child := range cmd.Commands() {
			describe(child)
		}
	}
	describe(newTestRoot())
	compareGolden(t, filepath.Join(repository, "testdata", "commands.txt"), b.String())
}

func describeFlag(f *pflag.Flag) string {
	text := "--" + f.Name
	if f.Shorthand != "" {
		text += " -" + f.Shorthand
	}
	if c, ok := f.Value.(*choice); ok {
		text += " " + strings.Join(c.allowed, "|")
	} else {
		text += " " + f.Value.Type()
	}
	if f.DefValue != "" && f.DefValue != "[]" && f.DefValue != "false" {
		text += " =" + f.DefValue
	}
	return text
}
