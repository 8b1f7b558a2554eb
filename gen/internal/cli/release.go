package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/check"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
)

func newReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release [TYPE...]",
		Short: "Freeze the versions that changed",
		Long: `Release copies each version that changed since its last release into
released/<n>/, with its profiles, the files it refers to and its examples. From
then on, check compares the version with that revision. It also generates the code.

It releases nothing while check has a finding other than stale code. Name types
or folders to release only those.

With --accept it releases despite today's breaks, and records each of them with
the reason. Check does not report those again, and still reports every other.`,
		Example: `  go tool eventcontract release
  go tool eventcontract release order/placed/v1
  go tool eventcontract release --accept "Postcodes were always longer." order/placed/v1`,
		ValidArgsFunction: completeTypes,
	}
	reason := cmd.Flags().String("accept", "", "release despite breaks, and record them with this `REASON`")
	addAgainstFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		c, err := catalog.Open(".")
		if err != nil {
			return err
		}
		// A reason that is not UTF-8 would not survive JSON, and its digest would be wrong.
		r := releaseRequest{reason: strings.ToValidUTF8(strings.TrimSpace(*reason), "\uFFFD")}
		if cmd.Flags().Changed("accept") {
			if err := checkReason(c, r.reason); err != nil {
				return err
			}
		}
		for _, name := range names {
			v, err := c.Find(name)
			if err != nil {
				return err
			}
			r.chosen = append(r.chosen, v.ID)
		}
		return r.run(cmd, c)
	}
	return cmd
}

// checkReason catches a forgotten reason, whose place the next argument would take.
func checkReason(c *catalog.Catalog, reason string) error {
	id, _ := catalog.ParseID(reason)
	if reason == "" || strings.HasPrefix(reason, "--") || slices.ContainsFunc(c.Versions, func(e catalog.Entry) bool { return e.Type == reason || e.ID == id }) {
		return errors.New(`--accept needs a reason that says why the breaks are safe, as in: release --accept "Every reader is upgraded." order/placed/v1`)
	}
	return nil
}

type releaseRequest struct {
	chosen []catalog.ID // empty for all versions
	reason string       // "" if no break is accepted
}

func (r releaseRequest) includes(id catalog.ID) bool {
	return len(r.chosen) == 0 || slices.Contains(r.chosen, id)
}

func (r releaseRequest) run(cmd *cobra.Command, c *catalog.Catalog) error {
	result, err := checkCatalog(cmd, c, check.Options{Release: r.includes, Reason: r.reason})
	if err != nil {
		return err
	}
	findings := result.All()
	if r.reason != "" {
		_, warnings := finding.Split(check.Findings(result.Breaks))
		findings = append(warnings, result.Findings...)
	}
	if err := printFindings(cmd, findings); err != nil {
		if r.reason != "" {
			fmt.Fprintln(cmd.OutOrStdout(), "--accept covers only compatibility breaks, so fix these findings first")
		}
		fmt.Fprintln(cmd.OutOrStdout(), "nothing was released")
		return err
	}
	// The rest only writes files and is quick, so Ctrl-C does not cut it short. If
	// the process is killed instead, each release is whole or absent, and at worst
	// the generated files are stale.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(interrupts)
	if err := catalog.WriteReleases(result.Releases); err != nil {
		return err
	}
	err = regenerate(cmd, c, result.Generated)
	r.report(cmd, result.Releases, result.Breaks)
	return err
}

func (r releaseRequest) report(cmd *cobra.Command, releases []*catalog.PendingRelease, breaks []*check.Break) {
	printLine := func(format string, args ...any) {
		fmt.Fprintln(cmd.OutOrStdout(), finding.Printable(fmt.Sprintf(format, args...)))
	}
	for _, release := range releases {
		printLine("released %s as %s", release.ID, release.Dir)
		if release.Draft {
			printLine(`  it is no longer a draft; remove "draft" from its %s`, catalog.PolicyFile)
		}
		if release.Accepted != nil {
			for _, f := range release.Accepted.Findings {
				printLine("  accepted %s against %s: %s", f.Rule, f.Against, f.Message)
			}
		}
	}
	if len(releases) == 0 {
		printLine("nothing has changed since the last release")
	}
	if r.reason != "" && !slices.ContainsFunc(releases, func(release *catalog.PendingRelease) bool { return release.Accepted != nil }) {
		printLine("there was no break to accept, so the reason was not recorded")
	}
	others, _ := finding.Split(check.Findings(slices.DeleteFunc(breaks, func(b *check.Break) bool { return r.includes(b.Version) })))
	if len(others) > 0 {
		printLine("check still has %s in versions that were not named", plural(len(others), "finding"))
	}
}
