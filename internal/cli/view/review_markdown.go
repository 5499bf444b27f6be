package view

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
	"github.com/fieldmerge/fieldmerge/internal/words"
)

const (
	// longestComment is in bytes. GitHub takes 65,536 characters in a comment.
	longestComment = 64_900
	// shortestFold is how far the body of a section is cut before whole sections go.
	shortestFold = 400
)

// fold is a part of a comment that opens on a click.
type fold struct {
	// label is HTML.
	label string
	open  bool
	body  string
}

// markdown returns a comment for a pull request. Users' text stands only in fences, or
// as escaped HTML in a summary element, where no Markdown is read.
func (r review) markdown() string {
	head, folds := r.markdownHead(), r.folds()
	comment := func(shown, limit int) string {
		var b strings.Builder
		b.WriteString(head)
		cut := 0
		for _, f := range folds[:shown] {
			if b.WriteString(f.markdown(limit)); len(f.body) > limit {
				cut++
			}
		}
		if left := nonZero(count{"cut short", cut}, count{"left out", len(folds) - shown}); len(left) > 0 {
			fmt.Fprintf(&b, "**Too long for one comment.** Sections: %s. Without `-o markdown` the command prints them all.\n\n", sentence(left))
		}
		for _, line := range r.footer {
			b.WriteString("<p><sub>" + html.EscapeString(line) + "</sub></p>\n")
		}
		return b.String()
	}
	// most returns the greatest number up to n for which the comment fits.
	most := func(n int, try func(int) string) int {
		if len(try(n)) <= longestComment {
			return n
		}
		return max(0, sort.Search(n, func(i int) bool { return len(try(i)) > longestComment })-1)
	}
	shown := most(len(folds), func(n int) string { return comment(n, shortestFold) })
	more := most(longestComment, func(n int) string { return comment(shown, shortestFold+n) })
	return comment(shown, shortestFold+more)
}

func (r review) markdownHead() string {
	labels, rule, numbers := "|", "|", "|"
	for _, c := range r.counts {
		labels += " " + strings.ToUpper(c.label[:1]) + c.label[1:] + " |"
		rule += "--:|"
		numbers += fmt.Sprintf(" %d |", c.n)
	}
	return fmt.Sprintf("<h3>%s</h3>\n\n%s\n%s\n%s\n\n", html.EscapeString(r.heading), labels, rule, numbers)
}

// folds puts what is urgent first. The objects that take one line share the next fold.
func (r review) folds() []fold {
	var urgent, others []fold
	var urgentLines, lines []string
	if len(r.messages) > 0 {
		urgent = append(urgent, fold{"Errors and warnings", true, "  " + strings.Join(r.messages, "\n  ") + "\n"})
	}
	for _, s := range r.sections {
		f := fold{"<code>" + html.EscapeString(s.title) + "</code>: " + html.EscapeString(s.summary), s.urgent, s.body}
		for _, w := range s.warnings {
			f.body += "  warning: " + term.Escape(w.text) + "\n"
		}
		if len(s.warnings) > 0 {
			f.label += "; " + words.Count(len(s.warnings), "warning")
		}
		switch {
		case f.body == "" && s.urgent:
			urgentLines = append(urgentLines, "! "+s.title+": "+s.summary+"\n")
		case f.body == "":
			lines = append(lines, "  "+s.title+": "+s.summary+"\n")
		case s.urgent:
			urgent = append(urgent, f)
		default:
			others = append(others, f)
		}
	}
	if lines = append(urgentLines, lines...); len(lines) > 0 {
		const fewLines = 20
		urgent = append(urgent, fold{words.Count(len(lines), "object") + " in brief", len(lines) <= fewLines || urgentLines != nil, strings.Join(lines, "")})
	}
	return slices.Concat(urgent, others)
}

var backticks = regexp.MustCompile("`+")

// markdown keeps at most limit bytes of the body.
func (f fold) markdown(limit int) string {
	body := f.body
	if len(body) > limit {
		body = cutTo(body, limit)
	}
	fence := "```"
	for _, run := range backticks.FindAllString(body, -1) {
		fence = max(fence, run+"`")
	}
	open := ""
	if f.open {
		open = " open"
	}
	return fmt.Sprintf("<details%s><summary>%s</summary>\n\n%sdiff\n%s%s\n\n</details>\n\n", open, f.label, fence, body, fence)
}

// cutTo cuts long lines first, so that one of them does not push out all the rest.
func cutTo(body string, limit int) string {
	var kept strings.Builder
	left := strings.Count(body, "\n")
	for line := range strings.Lines(body) {
		line = cutLine(strings.TrimSuffix(line, "\n"), max(widestValueLine, limit/8))
		if kept.Len()+len(line) >= limit {
			return kept.String() + "  … " + words.Count(left, "more line") + "\n"
		}
		kept.WriteString(line + "\n")
		left--
	}
	return kept.String()
}
