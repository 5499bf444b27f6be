package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/fieldmerge/fieldmerge/internal/manifest"
	"github.com/fieldmerge/fieldmerge/internal/render"
)

const (
	exitOK      = 0
	exitFinding = 1
	exitFailure = 2
	// A shell gives these codes to a process that SIGINT or SIGPIPE ended.
	exitInterrupted = 130
	exitClosedPipe  = 141
)

// errFinding is what a command returns after it has printed a finding.
var errFinding = errors.New("a finding was reported")

// hintError is an error with a line of advice.
type hintError struct {
	error
	hint string
}

func (e *hintError) Unwrap() error { return e.error }

// withHint adds a line that tells what to do about err.
func withHint(err error, format string, args ...any) error {
	return &hintError{err, fmt.Sprintf(format, args...)}
}

// outputError is a failed write of results.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

type outputWriter struct{ io.Writer }

func (w outputWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err != nil {
		err = outputError{fmt.Errorf("the output is incomplete: %w", err)}
	}
	return n, err
}

// finish prints a command's error and returns the exit code.
func (a *app) finish(err error) int {
	if flushErr := a.out.Flush(); flushErr != nil {
		err = flushErr
	}
	switch {
	case errors.As(err, new(outputError)) && isClosedPipe(err):
		return exitClosedPipe
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case err != nil && !errors.Is(err, errFinding):
		a.fail(err)
	}
	switch {
	case a.failed:
		return exitFailure
	case err != nil:
		return exitFinding
	}
	return exitOK
}

func isClosedPipe(err error) bool {
	// Windows has ERROR_BROKEN_PIPE and ERROR_NO_DATA in place of EPIPE.
	return errors.Is(err, syscall.EPIPE) || isWindows && (errors.Is(err, syscall.Errno(109)) || errors.Is(err, syscall.Errno(232)))
}

// fail prints err and makes the exit code 2, but lets the command go on. Each
// error of an errors.Join gets a line; any other newline is escaped.
func (a *app) fail(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.failed = true
	for _, one := range separate(err) {
		a.message(render.Red, "error", one.Error())
		if hinted := (*hintError)(nil); errors.As(one, &hinted) {
			a.message(render.Faint, "hint", hinted.hint)
		} else if errors.Is(one, manifest.ErrTooLarge) {
			a.message(render.Faint, "hint", "--max-document-size raises the limit")
		}
	}
}

func separate(err error) []error {
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return []error{err}
	}
	var parts []error
	var texts []string
	for _, part := range joined.Unwrap() {
		parts, texts = append(parts, separate(part)...), append(texts, part.Error())
	}
	if strings.Join(texts, "\n") != err.Error() {
		return []error{err}
	}
	return parts
}

// warnf prints a warning, escaped, unless the same one was printed before.
func (a *app) warnf(format string, args ...any) { a.once(render.Yellow, "warning", format, args) }

// notef is warnf for what is no cause for worry.
func (a *app) notef(format string, args ...any) { a.once(render.Faint, "note", format, args) }

// hintf is warnf for what to do about the warning before it.
func (a *app) hintf(format string, args ...any) { a.once(render.Faint, "hint", format, args) }

func (a *app) once(style render.Style, label, format string, args []any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if text := fmt.Sprintf(format, args...); !a.warned[text] {
		a.warned[text] = true
		a.message(style, label, text)
	}
}

func (a *app) message(style render.Style, label, text string) {
	a.progress.clear()
	// There is nowhere to report that stderr failed.
	_, _ = fmt.Fprintln(a.stderr, a.painterFor(a.stderr).Paint(style, label+":"), render.Escape(text))
}

// objectError puts an object's place and name before err, and masks its secrets.
func (a *app) objectError(o *manifest.Object, err error) error {
	return o.Errorf(nil, "%s: %w", o.ID(), &maskedError{err, a.masker(o.Content)})
}

type maskedError struct {
	err    error
	masker render.Masker
}

func (e *maskedError) Error() string { return e.masker.Message(e.err.Error()) }
func (e *maskedError) Unwrap() error { return e.err }
