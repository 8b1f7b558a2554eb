//go:build unix

package measure

import (
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// operation handles the message with the given index in its workload.
type operation func(i int) error

// turnLength is an average. It is long enough to span several garbage collections,
// and short enough that neighbouring turns meet the same load from other processes.
const turnLength = 40 * time.Millisecond

// timeInTurns lets the operations take turns, each for about total in all, and
// returns each one's nanoseconds per message. The first one's figure is that of
// its median turn. The others are scaled from it by the median ratio of turns in
// the same round, which cancels slow changes in the machine's speed. A nil
// operation gets 0.
func timeInTurns(operations []operation, messages int, total time.Duration) []float64 {
	passes, turns := make([]int, len(operations)), make([][]float64, len(operations))
	for i, run := range operations {
		if run != nil {
			repeat(run, 1, messages) // Some libraries compile a type on first use.
			passes[i] = max(1, int(min(turnLength, total)/max(1, repeat(run, 1, messages))))
		}
	}
	for round := range int(max(1, total/turnLength)) {
		for i, run := range operations {
			if run == nil {
				continue
			}
			runtime.GC()
			_ = run(0) // refills the pools
			// Turns of one length would always end at the same point between two collections, which biases the result.
			n := max(1, passes[i]*(7+round%7)/10)
			nanos := float64(repeat(run, n, messages)) / float64(n*messages)
			if i > 0 {
				nanos /= turns[0][round]
			}
			turns[i] = append(turns[i], nanos)
		}
	}
	results := make([]float64, len(operations))
	for i, values := range turns {
		if slices.Sort(values); values != nil {
			results[i] = values[len(values)/2]
		}
		if i > 0 {
			results[i] *= results[0]
		}
	}
	return results
}

// repeat returns the CPU time of some passes over all the messages. Other
// processes disturb it less than they disturb the wall clock.
func repeat(run operation, passes, messages int) time.Duration {
	start := cpuTime()
	for range passes {
		for i := range messages {
			_ = run(i) // verify has seen every result.
		}
	}
	return cpuTime() - start
}

// verify runs an operation once on every message.
func verify(run operation, messages int) error {
	for i := range messages {
		if err := run(i); err != nil {
			return err
		}
	}
	return nil
}

func cpuTime() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t); err != nil {
		panic(err)
	}
	return time.Duration(t.Nano())
}
