package traffic

import (
	"context"
	"io"
	"maps"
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
	Skipped int    `json:"-"`
}

const (
	chunkSize      = 128 << 10 // the bytes that a worker takes at a time
	recordOverhead = 128       // the bytes that a record counts for, besides its text
	maxInFlight    = 16 << 20  // the bytes that have been read and not yet reported

	// Types that the catalog lacks are tallied one by one up to a limit, then together.
	maxUnknownTypes = 100
	otherTypes      = "(other unknown types)"
)

// chunk is some consecutive records of one file.
type chunk struct {
	file    string
	records []record
	size    int64
	results []result
	done    chan struct{} // closed when the results are ready
}

// Run validates every message in the sources and calls report, from one
// goroutine, with the findings. It returns the tallies, sorted by type.
func (v Validator) Run(ctx context.Context, sources *Sources, report func([]Finding) error) ([]Tally, error) {
	group, ctx := errgroup.WithContext(ctx)
	workers := runtime.GOMAXPROCS(0)
	work, ordered := make(chan *chunk, 4*workers), make(chan *chunk, 4*workers)
	inFlight := semaphore.NewWeighted(maxInFlight)

	group.Go(func() error {
		defer close(work)
		defer close(ordered)
		return v.read(sources, func(c *chunk) error {
			if err := inFlight.Acquire(ctx, c.size); err != nil {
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
				c.results = make([]result, 0, len(c.records))
				for _, r := range c.records {
					c.results = v.appendResults(c.results, c.file, r)
				}
				close(c.done)
			}
			return nil
		})
	}
	summary := collector{Validator: v, tallies: map[string]Tally{}}
	group.Go(func() error {
		for c := range ordered {
			<-c.done
			findings, err := summary.add(c.results)
			if err == nil && len(findings) > 0 {
				err = report(findings)
			}
			if err != nil {
				return err
			}
			inFlight.Release(c.size)
		}
		return nil
	})
	err := group.Wait()
	return slices.SortedFunc(maps.Values(summary.tallies), func(a, b Tally) int { return strings.Compare(a.Type, b.Type) }), err
}

// read cuts the sources into chunks.
func (v Validator) read(sources *Sources, send func(*chunk) error) error {
	for _, path := range sources.Paths {
		c := &chunk{}
		var sendErr error
		flush := func() error {
			if len(c.records) > 0 && sendErr == nil {
				c.file, c.size, c.done = displayName(path), min(c.size, maxInFlight), make(chan struct{})
				sendErr = send(c)
			}
			c = &chunk{}
			return sendErr
		}
		emit := func(r record) {
			c.records = append(c.records, r)
			if c.size += int64(len(r.text) + recordOverhead); c.size >= chunkSize {
				_ = flush() // the next call returns the error again
			}
		}
		batches := v.PayloadType == "" || v.At != ""
		if err := sources.open(path, func(r io.Reader) error { return split(r, batches, emit, flush) }); err != nil {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}

// collector receives the results in the order of the input.
type collector struct {
	Validator
	tallies     map[string]Tally
	suggestedAt string // the latest suggestion of --at, which is not repeated
}

// add counts results, passes their payloads to the observer and returns their findings.
func (c *collector) add(results []result) (findings []Finding, err error) {
	for _, r := range results {
		name := r.eventType
		if _, seen := c.tallies[name]; !seen && name != "" && c.Specs[name] == nil && len(c.tallies) >= len(c.Specs)+maxUnknownTypes {
			name = otherTypes
		}
		t := c.tallies[name]
		switch t.Type = name; {
		case r.skipped:
			t.Skipped++
		case len(r.findings) > 0:
			t.Invalid++
		default:
			t.Valid++
			if c.Observe != nil {
				if err := c.Observe(r.payload); err != nil {
					return nil, err
				}
			}
		}
		c.tallies[name] = t
		if r.wrapped {
			if c.suggestedAt == r.findings[0].Detail {
				continue
			}
			c.suggestedAt = r.findings[0].Detail
		}
		findings = append(findings, r.findings...)
	}
	return findings, nil
}
