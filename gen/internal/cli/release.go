package cli

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/check"
	"github.com/eventcontract/eventcontract/gen/internal/generate"
)

func newReleaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "release [TYPE...]",
		Short: "Freeze the versions that changed",
		Long: `Release copies each version that changed since its last release into
released/<n>/, with its profiles, the files it refers to and its examples. From
then on, check holds the version to that revision. It also generates the code.

It releases nothing while check has a finding other than stale code. Name types
or folders to release only those.`,
		Example: `  go tool eventcontract release
  go tool eventcontract release order/placed/v1`,
		ValidArgsFunction: completeTypes,
		RunE:              runRelease,
	}
}

func runRelease(cmd *cobra.Command, names []string) error {
	c, err := catalog.Open(".")
	if err != nil {
		return err
	}
	chosen := map[catalog.ID]bool{}
	for _, name := range names {
		v, err := c.Find(name)
		if err != nil {
			return err
		}
		chosen[v.ID] = true
	}
	findings, generated, err := check.Catalog(c, nil)
	if err != nil {
		return err
	}
	if err := printFindings(cmd, findings); err != nil {
		fmt.Fprintln(cmd.OutOrStdout(), "nothing was released")
		return err
	}
	// This goes first, so that nothing is frozen that cannot be generated. Freezing changes no generated file.
	if err := regenerate(cmd, c, generated); err != nil {
		return err
	}
	type release struct {
		id    catalog.ID
		dir   string
		files map[string][]byte
	}
	releases, err := catalog.Each(c, func(v *catalog.Version) (r release, err error) {
		if r.id = v.ID; len(chosen) == 0 || chosen[v.ID] {
			r.dir, r.files, err = v.NextRelease()
		}
		return r, err
	})
	if err != nil {
		return err
	}
	var changes []generate.Change
	var report []string
	for _, r := range releases {
		for _, name := range slices.Sorted(maps.Keys(r.files)) {
			changes = append(changes, generate.Change{Path: path.Join(r.dir, name), Action: generate.Create, Text: r.files[name]})
		}
		if r.files != nil {
			report = append(report, fmt.Sprintf("released %s as %s", r.id, r.dir))
		}
	}
	if err := generate.Apply(changes); err != nil {
		return err
	}
	if report == nil {
		report = []string{"nothing has changed since the last release"}
	}
	fmt.Fprintln(cmd.OutOrStdout(), strings.Join(report, "\n"))
	return nil
}
