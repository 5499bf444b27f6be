package term

import (
	"io"
	"sync"
	"time"
)

const (
	progressInterval = 200 * time.Millisecond
	// A line that wraps cannot be taken back.
	progressColumns = 72
)

// Progress is a line on a terminal that tells how far a long job has come. It
// gives way to all other output.
type Progress struct {
	mu sync.Mutex
	// terminal is nil unless stderr is one.
	terminal io.Writer
	due      time.Time
	shown    bool
	// midLine tells that results stand on the line that progress would take.
	midLine bool
}

func newProgress(stderr io.Writer) *Progress {
	p := &Progress{due: time.Now().Add(progressInterval)}
	if isTerminal(stderr) {
		p.terminal = stderr
	}
	return p
}

// Show replaces the line, unless the job has only just begun or the line has
// only just changed. The text must be escaped.
func (p *Progress) Show(text func() string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.terminal == nil || p.midLine || now.Before(p.due) {
		return
	}
	p.due, p.shown = now.Add(progressInterval), true
	_, _ = io.WriteString(p.terminal, "\r"+Truncate(text(), progressColumns)+"\x1b[K") // There is nowhere to report that stderr failed.
}

// Clear takes the line away.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		p.shown = false
		_, _ = io.WriteString(p.terminal, "\r\x1b[K")
	}
}

// before returns a writer of results that clears the line first, if they go to
// a terminal.
func (p *Progress) before(results io.Writer) io.Writer {
	if !isTerminal(results) {
		return results
	}
	return clearingWriter{results, p}
}

type clearingWriter struct {
	io.Writer
	progress *Progress
}

func (w clearingWriter) Write(data []byte) (int, error) {
	w.progress.Clear()
	w.progress.mu.Lock()
	defer w.progress.mu.Unlock()
	if len(data) > 0 {
		w.progress.midLine = data[len(data)-1] != '\n'
	}
	return w.Writer.Write(data)
}
