package scaffold

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/generate"
)

// transaction creates files, and can remove them again. A version must be on disk before it can be loaded and checked.
type transaction struct{ created []string }

// create writes files by path. It writes none if one exists.
func (t *transaction) create(files map[string][]byte) error {
	var changes []generate.Change
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if exists(file) {
			return fmt.Errorf("%s exists, and is never overwritten; move it away", file)
		}
		changes = append(changes, generate.Change{Path: file, Action: generate.Create, Text: files[file]})
	}
	if err := generate.Apply(changes); err != nil {
		return err
	}
	t.created = append(t.created, slices.Sorted(maps.Keys(files))...)
	return nil
}

// remove removes the created files for which unwanted is true, or all of them if it is nil.
func (t *transaction) remove(unwanted func(file string) bool) error {
	var changes []generate.Change
	t.created = slices.DeleteFunc(t.created, func(file string) bool {
		if unwanted != nil && !unwanted(file) {
			return false
		}
		changes = append(changes, generate.Change{Path: file, Action: generate.Remove})
		return true
	})
	return generate.Apply(changes)
}
