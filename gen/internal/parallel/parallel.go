// Package parallel spreads work over all cores, with results that do not depend on timing.
package parallel

import (
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Map applies f to every item and returns the results in order. Its error
// joins all of f's, in order too, and holds each text once.
func Map[T, R any](items []T, f func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error {
			results[i], errs[i] = f(item)
			return errs[i]
		})
	}
	if group.Wait() == nil {
		return results, nil
	}
	seen := map[string]bool{}
	var distinct []error
	for _, err := range errs {
		if err != nil && !seen[err.Error()] {
			seen[err.Error()] = true
			distinct = append(distinct, err)
		}
	}
	return nil, errors.Join(distinct...)
}
