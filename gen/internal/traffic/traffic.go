// Package traffic checks captured messages against a catalog's contracts. It
// streams its input, uses all cores and reports in the order of the input.
package traffic

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// Tally counts the messages of one type.
type Tally struct {
	Type    string `json:"type"` // "" for those whose envelope could not be read
	Valid   int    `json:"valid"`
	Invalid int    `json:"invalid"`
}

const (
	chunkWeight  = 128 << 10 // a worker's share at a time, in bytes
	recordWeight = 128       // what a record weighs besides its text
	flightWeight = 16 << 20  // all that is read and not yet reported

	// Types that the catalog lacks are tallied one by one up to a limit, then together.
	maxUnknownTypes = 100
	otherTypes      = "(other unknown types)"
)

// chunk is some consecutive records of one file.
type chunk struct {
	file     string
	records  []record
	weight   int64
	outcomes []outcome
	judged   chan struct{}
}

// Check judges every message in the sources and calls report, from one
// goroutine, with the findings. It returns the tallies in the order of their types.
func (j Judge) Check(ctx context.Context, sources *Sources, report func([]Finding) error) ([]Tally, error) {
	group, ctx := errgroup.WithContext(ctx)
	workers := runtime.GOMAXPROCS(0)
	work, ordered := make(chan *chunk, 4*workers), make(chan *chunk, 4*workers)
	flight := semaphore.NewWeighted(flightWeight)

	group.Go(func() error {
		defer close(work)
		defer close(ordered)
		return j.read(sources, func(c *chunk) error {
			if err := flight.Acquire(ctx, c.weight); err != nil {
				return err
			}
			for _, queue := range []chan *chunk{work, ordered} {
				select {
				case queue <- c:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		})
	})
	for range workers {
		group.Go(func() error {
			for c := range work {
				c.outcomes = make([]outcome, len(c.records))
				for i, r := range c.records {
					c.outcomes[i] = j.judge(c.file, r)
				}
				close(c.judged)
			}
			return nil
		})
	}
	tallies := map[string]Tally{}
	group.Go(func() error {
		for c := range ordered {
			<-c.judged
			if findings := j.count(tallies, c.outcomes); len(findings) > 0 {
				if err := report(findings); err != nil {
					return err
				}
			}
			flight.Release(c.weight)
		}
		return nil
	})
	err := group.Wait()
	return slices.SortedFunc(maps.Values(tallies), func(a, b Tally) int { return strings.Compare(a.Type, b.Type) }), err
}

// read cuts the sources into chunks.
func (j Judge) read(sources *Sources, send func(*chunk) error) error {
	for _, path := range sources.Paths {
		c := &chunk{}
		var failure error
		flush := func() error {
			if len(c.records) > 0 && failure == nil {
				c.file, c.weight, c.judged = displayName(path), min(c.weight, flightWeight), make(chan struct{})
				failure = send(c)
			}
			c = &chunk{}
			return failure
		}
		emit := func(r record) {
			c.records = append(c.records, r)
			if c.weight += int64(len(r.text) + recordWeight); c.weight >= chunkWeight {
				_ = flush() // the next call returns the failure again
			}
		}
		if err := sources.open(path, func(r io.Reader) error { return split(r, j.Payload == nil, emit, flush) }); err != nil {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}

func displayName(path string) string {
	if path == Stdin {
		return "<stdin>"
	}
	return filepath.ToSlash(path)
}

// count adds outcomes to the tallies and returns their findings.
func (j Judge) count(tallies map[string]Tally, outcomes []outcome) (findings []Finding) {
	for _, o := range outcomes {
		name := o.eventType
		if _, seen := tallies[name]; !seen && name != "" && j.Specs[name] == nil && len(tallies) >= len(j.Specs)+maxUnknownTypes {
			name = otherTypes
		}
		t := tallies[name]
		if t.Type = name; len(o.findings) == 0 {
			t.Valid++
		} else {
			t.Invalid++
		}
		tallies[name], findings = t, append(findings, o.findings...)
	}
	return findings
}
