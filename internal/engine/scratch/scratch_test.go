package scratch

import "testing"

func TestOnlyAnIdleLargeBufferGoes(t *testing.T) {
	for _, row := range []struct {
		name           string
		used, capacity int
		kept           bool
	}{
		{"small and idle", 1, 4 << 10, true},
		{"large and busy", 4 << 20, 8 << 20, true},
		{"large and idle", 1, 8 << 20, false},
	} {
		var usage Usage
		kept := true
		for range 2 * maxStrikes {
			kept = kept && usage.Keep(row.used, row.capacity)
		}
		if kept != row.kept {
			t.Errorf("%s: kept = %v, want %v", row.name, kept, row.kept)
		}
	}
}
