//go:build unix

package cli

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

var webLive = filepath.Join(repository, "examples", "web-live.yaml")

func TestClosedPipeIsQuiet(t *testing.T) {
	r, w, err := os.Pipe()
	check(t, err)
	check(t, r.Close())
	cmd := exec.CommandContext(t.Context(), "fieldmerge", "owners", "-f", webLive)
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = w, &stderr
	err = cmd.Run()
	check(t, w.Close())
	wantQuietEnd(t, err, syscall.SIGPIPE, &stderr)
}

func TestInterruptIsQuiet(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "fieldmerge", "owners", "-f", "-")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	// More than a pipe holds, so the command is reading by the time this returns.
	_, err = stdin.Write(bytes.Repeat([]byte("# waiting\n"), 100_000))
	check(t, err)
	check(t, cmd.Process.Signal(os.Interrupt))
	wantQuietEnd(t, cmd.Wait(), syscall.SIGINT, &stderr)
}

// wantQuietEnd accepts death by the signal, or the code that a shell shows for it.
func wantQuietEnd(t *testing.T, err error, signal syscall.Signal, stderr *bytes.Buffer) {
	t.Helper()
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		t.Fatalf("the command ended with %v", err)
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	if status.Signal() != signal && status.ExitStatus() != 128+int(signal) || stderr.Len() > 0 {
		t.Errorf("the command ended with %v and said %q", err, stderr)
	}
}

type failingWriter struct{ err error }

func (w failingWriter) Write([]byte) (int, error) { return 0, w.err }

func TestFailedWrite(t *testing.T) {
	conflict := filepath.Join(repository, "examples", "web-conflict.yaml")
	for _, args := range [][]string{
		{"--help"},
		{"version"},
		{"owners", "-f", webLive},
		{"extract", "-f", webLive, "--manager", "gitops"},
		{"apply", "-f", conflict, "--live", webLive, "--field-manager", "gitops", "-o", "json"},
	} {
		for cause, want := range map[error]struct {
			code   int
			stderr string
		}{
			syscall.ENOSPC: {exitFailure, "error: the output is incomplete: no space left on device\n"},
			syscall.EPIPE:  {exitClosedPipe, ""},
		} {
			var stderr strings.Builder
			code := Run(t.Context(), append([]string{"fieldmerge"}, args...), nil, failingWriter{cause}, &stderr)
			if code != want.code || stderr.String() != want.stderr {
				t.Errorf("%v, %v: exit code %d, stderr %q", args, cause, code, &stderr)
			}
		}
	}
}
