//go:build unix

// Package race times decoders and encoders against each other. The program
// that the bench command generates hands it the code under test.
package race

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Plan says what to measure.
type Plan struct {
	Workloads      []Workload
	Decode, Encode bool
	Time           time.Duration // for each contestant on each workload
	CPUProfile     string        // if set, only our code runs, under the profiler
}

// Workload is one event.
type Workload struct {
	Shape   Shape
	Name    string
	Schema  string // a key of the fields given to Run
	Message []byte
}

// Shape is a kind of workload.
type Shape string

// The shapes. The headline mean is over the first four.
const (
	Small    Shape = "small"
	Medium   Shape = "medium"
	Large    Shape = "large"
	Indented Shape = "indented" // and with its members in another order
	Unknown  Shape = "unknown"  // mostly members that the schema does not declare
	Real     Shape = "real"
)

// rounds is how many turns each contestant gets. They are few so that a turn
// spans many garbage collections: a short one may end before its first.
const rounds = 5

// Run carries out the plan in the JSON file and prints the tables.
func Run(planFile string, fields map[string][]Contestant) error {
	text, err := os.ReadFile(planFile)
	if err != nil {
		return err
	}
	var plan Plan
	if err := json.Unmarshal(text, &plan); err != nil {
		return err
	}
	runtime.GOMAXPROCS(1) // so that each contestant pays for its own garbage
	var decodes, encodes []heat
	for _, w := range plan.Workloads {
		decode, encode, err := prepare(w, fields[w.Schema])
		if err != nil {
			fmt.Printf("Left out %s/%s: %.150s\n", w.Shape, w.Name, err.Error())
			continue
		}
		if plan.Decode {
			decodes = append(decodes, decode)
		}
		if plan.Encode && encode.runs != nil {
			encodes = append(encodes, encode)
		}
	}
	if plan.CPUProfile != "" {
		return profile(plan, slices.Concat(decodes, encodes))
	}
	printTable("Decode", measure(decodes, plan.Time))
	printTable("Encode", measure(encodes, plan.Time))
	return nil
}

// heat is one operation on one workload, ready for each contestant to repeat.
type heat struct {
	Workload
	runs []func()
}

// prepare checks that every contestant handles the workload. It leaves encode
// empty where the contestants would not write the same event.
func prepare(w Workload, field []Contestant) (decode, encode heat, err error) {
	decode.Workload, encode.Workload = w, w
	alike := w.Shape != Indented // which is written just as its compact twin
	var ourLength int
	for i, c := range field {
		write, err := c.encoder(w.Message)
		var written []byte
		if err == nil {
			written, err = write()
		}
		if err != nil {
			return heat{}, heat{}, fmt.Errorf("%s: %w", names[i], err)
		}
		if i == ours {
			ourLength = len(written)
		}
		alike = alike && len(written) >= ourLength*9/10 // the others drop unknown members
		decode.runs = append(decode.runs, func() { _ = c.decode(w.Message) })
		encode.runs = append(encode.runs, func() { _, _ = write() })
	}
	if !alike {
		encode.runs = nil
	}
	return decode, encode, nil
}

// measure lets the contestants take turns and keeps the median turn of each.
func measure(heats []heat, total time.Duration) (results []result) {
	for _, h := range heats {
		counts, turns := make([]int, len(h.runs)), make([][]float64, len(h.runs))
		for i, run := range h.runs {
			counts[i] = countFor(total/rounds, run)
		}
		for range rounds {
			for i, run := range h.runs {
				runtime.GC()
				run() // refills the pools
				turns[i] = append(turns[i], float64(repeat(counts[i], run))/float64(counts[i]))
			}
		}
		r := result{Workload: h.Workload, allocations: testing.AllocsPerRun(20, h.runs[ours])}
		for _, nanos := range turns {
			slices.Sort(nanos)
			r.nanos = append(r.nanos, nanos[len(nanos)/2])
		}
		results = append(results, r)
	}
	return results
}

func profile(plan Plan, heats []heat) error {
	counts := make([]int, len(heats))
	for i, h := range heats {
		counts[i] = countFor(plan.Time, h.runs[ours])
	}
	file, err := os.Create(plan.CPUProfile)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		for i, h := range heats {
			repeat(counts[i], h.runs[ours])
		}
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}

// countFor returns how many calls of run take about d.
func countFor(d time.Duration, run func()) int {
	for n := 1; ; n *= 2 {
		if took := repeat(n, run); took > min(d/4, 10*time.Millisecond) {
			return max(int(int64(n)*int64(d)/int64(took)), 1)
		}
	}
}

// repeat returns the CPU time of n calls, which other processes disturb less than the clock's.
func repeat(n int, run func()) time.Duration {
	start := cpuTime()
	for range n {
		run()
	}
	return cpuTime() - start
}

func cpuTime() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t); err != nil {
		panic(err)
	}
	return time.Duration(t.Nano())
}
