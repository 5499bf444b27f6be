package main

import (
	"os"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/fieldmerge/fieldmerge/conformance/internal/gocmd"
)

// callerShare returns the share of a CPU profile that was spent outside the
// engine, or in conversions that the caller would need with any engine. Samples
// of the background collector belong to neither side and are left out, which
// divides them in proportion.
func callerShare(file string) (float64, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return 0, err
	}
	var engine, caller int64
	for _, sample := range p.Sample {
		switch {
		case calls(sample, isEngine) && !calls(sample, isConversion):
			engine += sample.Value[0]
		case calls(sample, isCaller):
			caller += sample.Value[0]
		}
	}
	// A share too small to be sampled is not nothing, which would make the ceiling infinite.
	caller = max(caller, 1)
	return float64(caller) / float64(caller+engine), nil
}

func isEngine(function string) bool {
	rest, ours := strings.CutPrefix(function, gocmd.FieldmergeModule+"/")
	return ours && !strings.HasPrefix(rest, "conformance/")
}

// isConversion reports whether a function is one of the two through which
// apimachinery moves each FieldsV1 between JSON text and the maps of an
// unstructured object. They are in package value, but are no part of a merge.
func isConversion(function string) bool {
	const receiver = gocmd.FieldmergeModule + "/value.TypeReflectCacheEntry."
	return function == receiver+"ToUnstructured" || function == receiver+"FromUnstructured"
}

func isCaller(function string) bool { return strings.HasPrefix(function, "k8s.io/") }

func calls(sample *profile.Sample, matches func(function string) bool) bool {
	return slices.ContainsFunc(sample.Location, func(location *profile.Location) bool {
		return slices.ContainsFunc(location.Line, func(line profile.Line) bool { return matches(line.Function.Name) })
	})
}
