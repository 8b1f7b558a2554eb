//go:build unix

package main

import (
	"fmt"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

// timeCatalogs times the command on large catalogs. They repeat the real
// schemas, or else the order schema, each with one example and one release.
func (w *workspace) timeCatalogs(contracts []contract) error {
	if len(contracts) == 0 {
		contracts = []contract{orderContract()}
	}
	var rows []string
	for _, size := range []int{100, 1000} {
		dir := fmt.Sprintf("catalog%d", size)
		versions := copies(contracts, size)
		if err := w.makeCatalog(dir, "example", versions); err != nil {
			return err
		}
		for _, c := range versions {
			if err := w.write(dir+"/schemas/"+c.folder+"/examples/captured.json", c.example); err != nil {
				return err
			}
		}
		for _, command := range []string{"generate", "release", "check"} {
			used, err := w.run(dir, nil, w.tool, command)
			if err != nil {
				return err
			}
			rows = append(rows, fmt.Sprintf("%s\t%d\t%.2f\t%.2f", command, size, used.wall.Seconds(), used.cpu.Seconds()))
		}
	}
	measure.Table("The command on large catalogs", "command\tschemas\tseconds\tCPU seconds", rows...)
	return nil
}
