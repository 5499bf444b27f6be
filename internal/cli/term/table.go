package term

import "strings"

// widestAligned keeps one huge cell from padding every other row to its width.
const widestAligned = 100

// Table aligns rows of cells, which are escaped already and may be coloured.
// The zero Table is empty.
type Table struct{ rows [][]string }

// Row adds a row. Its last cell does not widen its column, so a row of one cell
// can be a heading or a note.
func (t *Table) Row(cells ...string) {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	t.rows = append(t.rows, cells)
}

// String returns the lines, with two spaces between columns and none at the end.
func (t *Table) String() string {
	var widths []int
	for _, row := range t.rows {
		for i := range len(row) - 1 {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if w := Width(row[i]); w <= widestAligned {
				widths[i] = max(widths[i], w)
			}
		}
	}
	var b strings.Builder
	for _, row := range t.rows {
		for i, cell := range row {
			if i < len(row)-1 {
				cell = Pad(cell, widths[i]) + "  "
			}
			b.WriteString(cell)
		}
		b.WriteByte('\n')
	}
	return b.String()
}
