package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/check"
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
	releases, err := catalog.Each(c, func(v *catalog.Version) (*catalog.PendingRelease, error) {
		if len(chosen) > 0 && !chosen[v.ID] {
			return nil, nil
		}
		return v.NextRelease(nil)
	})
	if err != nil {
		return err
	}
	releases = slices.DeleteFunc(releases, func(r *catalog.PendingRelease) bool { return r == nil })
	if err := catalog.WriteReleases(releases); err != nil {
		return err
	}
	if len(releases) > 0 {
		if _, generated, err = check.Catalog(c, nil); err != nil {
			return err
		}
	}
	if err := regenerate(cmd, c, generated); err != nil {
		return err
	}
	for _, r := range releases {
		fmt.Fprintf(cmd.OutOrStdout(), "released %s as %s\n", r.ID, r.Dir)
	}
	if len(releases) == 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "nothing has changed since the last release")
	}
	return nil
}
