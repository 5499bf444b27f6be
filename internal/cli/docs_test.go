package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	// prompted matches a command after "$ ", with the lines that a backslash joins to it.
	prompted = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)$`)
	// invocation matches the arguments of the program, up to a comment or the shell's next command.
	invocation = regexp.MustCompile(`(?m)(?:^ *|\| )(?:kubectl )?fieldmerge ((?:\\\n|[^\n|#<>;&])*)`)
	shellBlock = regexp.MustCompile("(?ms)^```(?:sh|bash|shell)\n(.*?)^```$")
)

func pages(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repository, pattern))
		check(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			check(t, err)
			found[path] = string(text)
		}
	}
	return found
}

// TestDocs runs the commands of each console block in the README and the docs,
// and compares what they print, on both streams, with the block. The blocks of a
// page share a folder that starts with a copy of examples/.
func TestDocs(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("the docs are written for a POSIX shell")
	}
	blocks := 0
	for path, page := range pages(t) {
		blocks += len(consoleBlock.FindAllString(page, -1))
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			check(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(repository, "examples"))))
			got := consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
				return "```console\n" + runBlock(t, shell, folder, block) + "```"
			})
			compareGolden(t, path, got)
		})
	}
	if blocks == 0 {
		t.Error("found no console block")
	}
}

func runBlock(t *testing.T, shell, folder, block string) string {
	t.Helper()
	var script strings.Builder
	for _, match := range prompted.FindAllStringSubmatch(block, -1) {
		// Echo the command, but keep $? for it.
		script.WriteString("code=$?\n" + term.Command(append([]string{"printf", `%s\n`}, strings.Split(match[0], "\n")...)...))
		script.WriteString("\n(exit $code)\n" + strings.Replace(match[1], "go run ./cmd/fieldmerge", "fieldmerge", 1) + "\n")
	}
	cmd := exec.CommandContext(t.Context(), shell, "-c", script.String()+"true")
	cmd.Dir = folder
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder, "KUBECONFIG=" + filepath.Join(folder, "kubeconfig"), "GOCOVERDIR=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	check(t, err)
	return string(out)
}

// TestExamplesParse covers the commands that TestDocs cannot run, since they need
// a cluster or the reader's own files: those in sh blocks and in the help.
func TestExamplesParse(t *testing.T) {
	examples := map[string]string{}
	for path, page := range pages(t) {
		examples[path] = strings.Join(shellBlock.FindAllString(page, -1), "\n")
	}
	for _, cmd := range newTestRoot().Commands() {
		if examples[cmd.Name()] = cmd.Example; cmd.Example == "" && cmd.Name() != "help" && cmd.Name() != "completion" {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
	for place, text := range examples {
		for _, match := range invocation.FindAllStringSubmatch(text, -1) {
			words := slices.DeleteFunc(strings.Fields(match[1]), func(word string) bool { return word == `\` })
			cmd, args, err := newTestRoot().Find(words)
			if err == nil {
				cmd.InitDefaultHelpFlag()
				err = cmd.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: fieldmerge %s: %v", place, match[1], err)
			}
		}
	}
}

func newTestRoot() *cobra.Command {
	root := newApp("fieldmerge", nil, io.Discard, io.Discard).newRoot()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	return root
}

func compareGolden(t *testing.T, path, got string) {
	t.Helper()
	want, err := os.ReadFile(path)
	if *update && string(want) != got {
		check(t, os.WriteFile(path, []byte(got), 0o600))
		return
	}
	check(t, err)
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s is out of date; -update rewrites it (-file +now):\n%s", path, diff)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
