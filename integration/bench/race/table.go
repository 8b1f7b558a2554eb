//go:build unix

package race

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

type result struct {
	Workload
	nanos       []float64 // by contestant
	allocations float64   // ours
}

// lead is how many times as fast we are as ogen and as the fastest unchecked library.
type lead struct{ ogen, unchecked float64 }

func geometricMean(leads []lead) lead {
	mean := lead{1, 1}
	for _, l := range leads {
		mean.ogen *= math.Pow(l.ogen, 1/float64(len(leads)))
		mean.unchecked *= math.Pow(l.unchecked, 1/float64(len(leads)))
	}
	return mean
}

// Table prints rows of cells, parted by tabs, as an aligned Markdown table.
func Table(title, header string, rows ...string) {
	fmt.Printf("\n%s\n\n", title)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	for _, row := range append([]string{header, "---" + strings.Repeat("\t--:", strings.Count(header, "\t"))}, rows...) {
		fmt.Fprintf(w, "| %s\t|\n", strings.ReplaceAll(row, "\t", "\t| "))
	}
	_ = w.Flush() // as for every other write to standard output
}

func printTable(operation string, results []result) {
	if len(results) == 0 {
		return
	}
	var rows, means []string
	var headline []lead
	var headlineShapes []string
	meanRow := func(label string, l lead) {
		means = append(means, fmt.Sprintf("%s\t%.2f\t%.2f", label, l.ogen, l.unchecked))
	}
	for _, shape := range []Shape{Small, Medium, Large, Indented, Unknown, Real} {
		var leads []lead
		for _, r := range results {
			if r.Shape != shape {
				continue
			}
			l := lead{r.nanos[ogen] / r.nanos[ours], slices.Min(r.nanos[firstUnchecked:]) / r.nanos[ours]}
			cells := []string{fmt.Sprintf("%s/%s\t%d", shape, r.Name, len(r.Message))}
			for _, nanos := range r.nanos {
				cells = append(cells, fmt.Sprintf("%.0f", nanos))
			}
			leads, rows = append(leads, l), append(rows, fmt.Sprintf("%s\t%.0f\t%.2f\t%.2f", strings.Join(cells, "\t"), r.allocations, l.ogen, l.unchecked))
		}
		if leads == nil {
			continue
		}
		meanRow(string(shape), geometricMean(leads))
		if shape != Unknown && shape != Real {
			headline, headlineShapes = append(headline, geometricMean(leads)), append(headlineShapes, string(shape))
		}
	}
	if len(headline) > 1 {
		meanRow(strings.Join(headlineShapes, " + "), geometricMean(headline))
	}
	const ratios = "\tx ogen\tx best unchecked"
	Table(operation+", in nanoseconds of CPU time on one core", "event\tbytes\t"+strings.Join(names, "\t")+"\tour allocations"+ratios, rows...)
	Table(operation+", geometric means", "shape"+ratios, means...)
}
