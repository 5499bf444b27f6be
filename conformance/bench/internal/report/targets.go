package report

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
)

// verdict sets a figure beside its target.
type verdict struct {
	name   string
	figure float64
	// target is 0 for a figure that has none.
	target float64
	atMost bool
	note   string
	// unit is empty for a ratio.
	unit string
}

func (v verdict) met() bool {
	if v.atMost {
		return v.figure <= v.target
	}
	return v.figure >= v.target
}

// Missed counts the targets that were measured and not met.
func (r Results) Missed() int {
	missed := 0
	for _, v := range r.verdicts() {
		if !v.met() {
			missed++
		}
	}
	return missed
}

// verdicts judges every target for which some cell was run.
func (r Results) verdicts() []verdict {
	var verdicts []verdict
	mean := func(name, pattern string, figure func(Cell) float64, target float64) {
		cells := r.matching(pattern)
		if len(cells) == 0 {
			return
		}
		v := verdict{name: name, figure: geometricMean(cells, figure), target: target}
		if len(cells) > 1 {
			v.note = fmt.Sprintf("geometric mean of %d", len(cells))
		}
		if cells[0].CallerShare > 0 {
			v.note += "; ceiling " + times(geometricMean(cells, ceiling))
		}
		verdicts = append(verdicts, v)
	}
	worst := func(name, pattern string, figure func(Cell) float64, target float64, atMost bool) {
		cells := slices.DeleteFunc(r.matching(pattern), func(c Cell) bool { return math.IsNaN(figure(c)) })
		if len(cells) == 0 {
			return
		}
		slices.SortStableFunc(cells, func(a, b Cell) int { return cmp.Compare(figure(a), figure(b)) })
		if atMost {
			slices.Reverse(cells)
		}
		note := fmt.Sprintf("worst of %d: %s", len(cells), cells[0].shortName())
		verdicts = append(verdicts, verdict{name: name, figure: figure(cells[0]), target: target, atMost: atMost, note: note})
	}
	const (
		apply      = "(first-apply|unchanged|changed)"
		operations = "(validate|field-set|compare|merge|remove|extract|union|intersection|.*difference|leaves|equals|new-set|has|.*-fieldsv1)"
	)

	mean("Request: faster", "request/.*", speedup, 10)
	mean("Request: fewer allocations", "request/.*", fewerAllocs, 20)
	worst("Request, slowest cell: faster", "request/.*", speedup, 3, false)
	worst("Unchanged re-apply: faster", "request/(pod|deployment|node)/unchanged", speedup, 20, false)
	mean("Request on structs: faster", "struct/.*", speedup, 6)
	mean("Server.Apply: faster than FieldManager", "object/apply/.*", speedup, 4)
	worst("Server.Apply, slowest cell: faster", "object/apply/.*", speedup, 1, false)
	mean("Server.Update: faster than FieldManager", "object/update/.*", speedup, 1.5)
	mean("Server.PlanApply: faster than FieldManager", "object/plan/.*", speedup, 1.5)
	mean("FieldManager Apply, unstructured: faster", "fieldmanager/unstructured/.*/"+apply, speedup, 5)
	mean("FieldManager Update, unstructured: faster", "fieldmanager/unstructured/.*/update", speedup, 3)
	mean("FieldManager Apply, structs: faster", "fieldmanager/struct/.*/"+apply, speedup, 3)
	mean("FieldManager Update, structs: faster", "fieldmanager/struct/.*/update", speedup, 3)
	mean("Real server: less CPU time per apply", "server/.*", speedup, 0)
	mean("NewParser: faster", "parser/.*", speedup, 2)
	worst("Single operation but Iterate: faster", "operation/.*/"+operations, speedup, 1, false)
	worst("Set.Iterate: faster", "operation/.*/iterate", speedup, 0, false)
	worst("Ten times the input: time", "scale/.*", r.timeGrowth, 25, true)
	worst("Ten times the input: memory", "scale/.*", r.memoryGrowth, 13, true)
	worst(fmt.Sprintf("Throughput on %d cores", r.Machine.Cores), "cores/.*", coreGain, 0.75*float64(r.Machine.Cores), false)
	worst("Retained heap, to the reference's plus 1 KiB", "retained/.*", pinned, 2, true)
	mean("Start-up: faster than kubectl version --client", "startup/.*", speedup, 1)
	mean("apply on 2,000 objects: faster than commit "+Baseline, "command/apply", speedup, 2)
	for _, c := range r.matching("command/(owners|managers)") {
		verdicts = append(verdicts, verdict{name: c.shortName() + " on 20,000 objects: peak memory", figure: peakMiB(c), target: 150, atMost: true, unit: " MiB"})
	}
	return verdicts
}

func (r Results) timeGrowth(c Cell) float64 {
	return r.growth(c, func(c Cell) float64 { return cpu(c.Ours) })
}

func (r Results) memoryGrowth(c Cell) float64 {
	return r.growth(c, func(c Cell) float64 { return allocated(c.Ours) })
}

// growth compares a cell of a scale series with the size before it, as if the
// input had grown exactly tenfold. It is NaN for the first size.
func (r Results) growth(c Cell, figure func(Cell) float64) float64 {
	i := slices.IndexFunc(r.Cells, func(other Cell) bool { return other.Name == c.Name })
	if i < 1 || path.Dir(r.Cells[i-1].Name) != path.Dir(c.Name) {
		return math.NaN()
	}
	smaller := r.Cells[i-1]
	return math.Pow(figure(c)/figure(smaller), 1/math.Log10(size(c)/size(smaller)))
}

func size(c Cell) float64 {
	n, err := strconv.ParseFloat(path.Base(c.Name), 64)
	if err != nil {
		return math.NaN()
	}
	return n
}
