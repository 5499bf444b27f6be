package report

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// The chart's layout, in pixels.
const (
	chartWidth = 760
	plotLeft   = 190
	plotWidth  = 440
	plotTop    = 70
	rowHeight  = 22
)

type series struct {
	label, colour string
	time          func(Cell) float64
}

// Chart draws the request benchmark as SVG: a row for each cell, with the CPU
// time of the reference, of fieldmerge and of the floor on one logarithmic axis.
func (r Results) Chart() (string, error) {
	cells := r.matching("request/.*")
	if len(cells) == 0 {
		return "", fmt.Errorf("the results hold no cell of the group %q", "request")
	}
	ours := series{"fieldmerge", "#0969da", func(c Cell) float64 { return cpu(c.Ours) }}
	theirs := series{"structured-merge-diff " + r.Peer, "#bc4c00", func(c Cell) float64 { return cpu(c.Peer) }}
	all := []series{{"one deep-equal pass", "#afb8c1", func(c Cell) float64 { return cpu(c.Equal) }}, ours, theirs}

	var decades []float64
	for _, cell := range cells {
		for _, s := range all {
			decades = append(decades, math.Log10(s.time(cell)))
		}
	}
	first, last := math.Floor(slices.Min(decades)), math.Ceil(slices.Max(decades))
	x := func(ns float64) float64 { return plotLeft + plotWidth*(math.Log10(ns)-first)/(last-first) }
	bottom := plotTop + rowHeight*len(cells)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	text := func(x float64, y int, anchor, content string) {
		draw(`<text x="%.0f" y="%d" text-anchor="%s">%s</text>`, x, y+4, anchor, html.EscapeString(content))
	}
	dot := func(x float64, y int, s series) { draw(`<circle cx="%.1f" cy="%d" r="5" fill="%s"/>`, x, y, s.colour) }

	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328">`, chartWidth, bottom+32)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="16" y="24" font-size="15" font-weight="bold">CPU time of one request (logarithmic; left is better)</text>`)
	for i, s := range all {
		left := float64(plotLeft + 170*i)
		dot(left, plotTop-22, s)
		text(left+10, plotTop-22, "start", s.label)
	}
	for decade := first; decade <= last; decade++ {
		ns := math.Pow(10, decade)
		draw(`<path d="M%.1f %dV%d" stroke="#d0d7de"/>`, x(ns), plotTop, bottom)
		text(x(ns), bottom+14, "middle", strings.NewReplacer(".00", "", ".0", "").Replace(duration(ns)))
	}
	for i, cell := range cells {
		y := plotTop + rowHeight*i + rowHeight/2
		text(plotLeft-14, y, "end", cell.shortName())
		draw(`<path d="M%.1f %dH%.1f" stroke="#57606a"/>`, x(ours.time(cell)), y, x(theirs.time(cell)))
		for _, s := range all {
			dot(x(s.time(cell)), y, s)
		}
		text(chartWidth-16, y, "end", times(speedup(cell))+" faster")
	}
	draw(`</svg>`)
	return svg.String(), nil
}
