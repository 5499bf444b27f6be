// Package scratch saves allocations: with slabs, and with pooled buffers for as
// long as they are worth keeping.
package scratch

const (
	alwaysKept = 64 << 10
	// One large request uses a buffer for many small things too.
	maxStrikes = 1000
)

// A Usage is the recent history of one buffer. The zero value is ready.
type Usage struct{ strikes int }

// Keep notes that a buffer of capacity bytes has held used bytes, and reports
// whether to keep it. A large buffer stays while large requests keep coming, and
// goes once only small ones do, which would otherwise keep it alive for ever.
func (u *Usage) Keep(used, capacity int) bool {
	u.strikes++
	if capacity <= alwaysKept || used >= capacity/8 {
		u.strikes = 0
	}
	return u.strikes < maxStrikes
}
