package main

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/fieldmerge/fieldmerge/internal/cli/term"
)

// The size of a character's cell and of the border, in pixels.
const (
	cellWidth  = 8.4
	cellHeight = 19
	border     = 18
)

var attributes = map[term.Style]string{
	term.Bold:    ` font-weight="bold" fill="#ffffff"`,
	term.Faint:   ` fill="#8b949e"`,
	term.Red:     ` fill="#ff7b72"`,
	term.Green:   ` fill="#56d364"`,
	term.Yellow:  ` fill="#e3b341"`,
	term.Blue:    ` fill="#79a8ff"`,
	term.Magenta: ` fill="#d2a8ff"`,
	term.Cyan:    ` fill="#56d4dd"`,
}

// token matches a change of style, a run of spaces, or words with single spaces between them.
var token = regexp.MustCompile("\x1b\\[(\\d+)m| +|[^\x1b ]+(?: [^\x1b ]+)*")

// terminalSVG draws coloured output. Each run of text is placed and sized by its
// columns, so that the picture stays aligned in whatever font the viewer has.
func terminalSVG(output, title string) string {
	var body strings.Builder
	lines, widest := strings.Split(strings.TrimSuffix(output, "\n"), "\n"), 0
	for row, line := range lines {
		column, style := 0, term.Plain
		for _, match := range token.FindAllStringSubmatch(line, -1) {
			if match[1] != "" {
				style = term.Style(match[1])
				continue
			}
			width := term.Width(match[0])
			if match[0][0] != ' ' {
				fmt.Fprintf(&body, `<text x="%.1f" y="%d" textLength="%.1f"%s>%s</text>`,
					border+float64(column)*cellWidth, border+row*cellHeight+14, float64(width)*cellWidth, attributes[style], html.EscapeString(match[0]))
			}
			column += width
		}
		body.WriteByte('\n')
		widest = max(widest, column)
	}
	width, height := 2*border+int(float64(widest)*cellWidth), 2*border+len(lines)*cellHeight
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%s</title>
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
<g font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="#d1d7de">
%s</g>
</svg>
`, width, height, html.EscapeString(title), body.String())
}
