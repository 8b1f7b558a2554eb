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
		Long: `Check finds stale generated code, failing examples, edited releases, edits that
break any released revision, and what the lints look for. It writes nothing and
needs no git history.

With --against it also holds the catalog to a git revision, which catches breaks
in versions that were never released, and deleted versions and releases.`,
		Example: `  go tool eventcontract check
  go tool eventcontract check --against origin/main --format github`,
		Args: arguments(0, 0),
	}
	against := cmd.Flags().String("against", "", "also compare with the git revision `REF`")
	format := formatFlag(cmd, "text", "json", "github")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("against") && *against == "" {
			return errors.New("--against is empty; give a git revision, such as origin/main")
		}
		c, err := catalog.Open(".")
		if err != nil {
			return err
		}
		var past *check.Past
		if *against != "" {
			if past, err = check.OpenPast(c, *against); err != nil {
				return err
			}
			defer past.Close()
		}
		findings, generated, err := check.Catalog(c, past)
		if err != nil {
			return err
		}
		return reportCheck(cmd, c, finding.Sorted(append(findings, check.Stale(generated)...)), *format)
	}
	return cmd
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
