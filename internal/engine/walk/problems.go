package walk

import (
	"fmt"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// A Problem is a fault at a path.
type Problem struct{ Path, Message string }

// Each problem holds its whole path, so that a small value can have gigabytes of
// them. A walk ends once they have this many bytes.
const problemBudget = 1 << 20

const moreProblems = "there are more errors, which are not listed"

// run calls pass once, and if that fails once more in a fixed order, so that the
// same input always gives the same problems and good input pays for no sorting.
func (w *walker) run(pass func()) []Problem {
	if pass(); w.stopped {
		w.ordered, w.stopped = true, false
		pass()
	}
	return w.problems
}

func (w *walker) fail(message string) {
	if w.admitProblem() {
		w.report(Problem{w.pathText(), message})
	}
}

// failAnywhere is fail for an error that has no path.
func (w *walker) failAnywhere(message string) {
	if w.admitProblem() {
		w.report(Problem{Message: message})
	}
}

func (w *walker) failTooDeep() {
	if !w.stopped {
		w.problems, w.problemBytes = nil, 0
		w.fail(datum.ErrTooDeep.Error())
		w.stopped = true
	}
}

// admitProblem reports whether one more problem is to be listed, and stops the walk if not.
func (w *walker) admitProblem() bool {
	if !w.stopped && w.problemBytes > problemBudget {
		w.report(Problem{Message: moreProblems})
		w.stopped = true
	}
	w.stopped = w.stopped || !w.ordered
	return !w.stopped
}

func (w *walker) report(problem Problem) {
	w.problems = append(w.problems, problem)
	w.problemBytes += len(problem.Path) + len(problem.Message)
}

// pathText cuts the middle out of a path that nobody could read.
func (w *walker) pathText() string {
	const longest, kept = 1000, 10
	var text []byte
	for i := 0; i < len(w.path); i++ {
		if i == kept && len(w.path) > longest {
			text = fmt.Appendf(text, "...(%d levels)...", len(w.path)-2*kept)
			i = len(w.path) - kept
		}
		// Each label may spell out the same long default.
		if last := len(w.path) - 1; len(text) > problemBudget && i < last {
			text, i = fmt.Appendf(text, "...(%d levels)...", last-i), last
		}
		text = w.path[i].AppendText(text)
	}
	return string(text)
}

// checkReadable reports a Go value that could not be read, in data that was not
// validated. It would pass for an empty container.
func (w *walker) checkReadable(n datum.Node) {
	if err := n.Parsed().Err(); err != nil {
		w.fail(err.Error())
	}
}
