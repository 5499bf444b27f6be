package value

import (
	"cmp"

	"github.com/fieldmerge/fieldmerge/internal/engine/datum"
)

// Equals reports whether two values mean the same.
func Equals(lhs, rhs Value) bool { return datum.Equal(nodeOf(lhs), nodeOf(rhs)) }

// EqualsUsing is Equals, which needs no Allocator.
func EqualsUsing(_ Allocator, lhs, rhs Value) bool { return Equals(lhs, rhs) }

// Less reports whether lhs sorts before rhs.
func Less(lhs, rhs Value) bool { return Compare(lhs, rhs) < 0 }

// Compare returns -1, 0 or +1 by the order that the package comment gives.
func Compare(lhs, rhs Value) int { return datum.Compare(nodeOf(lhs), nodeOf(rhs)) }

// CompareUsing is Compare, which needs no Allocator.
func CompareUsing(_ Allocator, lhs, rhs Value) int { return Compare(lhs, rhs) }

// BoolCompare puts false before true.
func BoolCompare(lhs, rhs bool) int { return datum.CompareBools(lhs, rhs) }

// IntCompare returns -1, 0 or +1 as lhs is below, at or above rhs.
func IntCompare(lhs, rhs int64) int { return cmp.Compare(lhs, rhs) }

// FloatCompare is like IntCompare. NaN compares as 0 with any number.
func FloatCompare(lhs, rhs float64) int { return datum.CompareFloats(lhs, rhs) }
