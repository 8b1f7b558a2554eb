package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/check"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check the catalog: the one gate for CI",
		Long: `Check reports stale generated code, failing examples, edited releases, lints, and
edits that break a released revision under the version's compatibility policy.
It writes nothing and needs no git history.

With --against it also compares the catalog with the commit at which the working
tree branched off REF. That catches breaks in versions that were never released,
and deleted versions and releases.`,
		Example: `  go tool eventcontract check
  go tool eventcontract check --against origin/main --format github`,
		Args: arguments(0, 0),
	}
	addAgainstFlag(cmd)
	format := formatFlag(cmd, "text", "json", "github")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := catalog.Open(".")
		if err != nil {
			return err
		}
		result, err := checkCatalog(cmd, c, check.Options{})
		if err != nil {
			return err
		}
		return reportCheck(cmd, c, finding.Sorted(append(result.All(), check.Stale(result.Generated)...)), *format)
	}
	return cmd
}

func addAgainstFlag(cmd *cobra.Command) {
	cmd.Flags().String("against", "", "also compare with the merge base of the git revision `REF`")
}

// checkCatalog checks c against its releases, and against the revision that the --against flag names.
func checkCatalog(cmd *cobra.Command, c *catalog.Catalog, options check.Options) (check.Result, error) {
	against := cmd.Flags().Lookup("against")
	if !against.Changed {
		return check.Catalog(c, options)
	}
	if against.Value.String() == "" {
		return check.Result{}, errors.New("--against is empty; give a git revision, such as origin/main")
	}
	bases, err := check.OpenBases(c, against.Value.String())
	if err != nil {
		return check.Result{}, err
	}
	defer bases.Close()
	for _, b := range bases {
		for _, note := range b.Notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", finding.Printable(note))
		}
	}
	options.Bases = bases
	return check.Catalog(c, options)
}

func reportCheck(cmd *cobra.Command, c *catalog.Catalog, findings []finding.Finding, format string) error {
	failures, warnings := finding.Split(findings)
	switch out := cmd.OutOrStdout(); format {
	case "json":
		if err := finding.WriteJSON(out, findings); err != nil {
			return err
		}
	case "github":
		workspace := os.Getenv("GITHUB_WORKSPACE") // annotations name files from the repository's root
		for i := 0; workspace != "" && i < len(findings); i++ {
			findings[i].Pos.File = catalog.Rel(workspace, findings[i].Pos.File)
		}
		finding.WriteGitHub(out, findings)
	default:
		_ = printFindings(cmd, findings) // the status is decided below
		fmt.Fprintf(out, "%s checked: %s, %s\n", plural(len(c.Versions), "event version"), plural(len(failures), "finding"), plural(len(warnings), "warning"))
	}
	if len(failures) > 0 {
		return errFindings
	}
	return nil
}
