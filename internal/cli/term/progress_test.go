package term

import (
	"io"
	"strings"
	"testing"
	"time"
)

func TestProgressGivesWayToResults(t *testing.T) {
	var screen strings.Builder
	p := &Progress{terminal: &screen}
	show := func(text string) {
		p.due = time.Time{}
		p.Show(func() string { return text })
	}
	results := clearingWriter{&screen, p}

	show("one")
	_, _ = io.WriteString(results, "half a")
	show("would garble the line")
	_, _ = io.WriteString(results, " line\n")
	show("two")
	p.Clear()
	p.Clear()
	if want := "\rone\x1b[K\r\x1b[Khalf a line\n\rtwo\x1b[K\r\x1b[K"; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}

func TestNoProgressWithoutATerminal(t *testing.T) {
	var log strings.Builder
	p := newProgress(&log)
	p.due = time.Time{}
	p.Show(func() string { return "one" })
	if log.Len() > 0 {
		t.Errorf("got %q", log.String())
	}
}
