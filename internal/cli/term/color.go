package term

// Style is a colour or weight, as the parameters of an ANSI escape.
type Style string

// The styles. Plain changes nothing.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Faint   Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Painter colours text if it is true.
type Painter bool

// Paint returns text, which must be escaped already, in a style.
func (p Painter) Paint(style Style, text string) string {
	if !p || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
