package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/learn"
	"github.com/eventcontract/eventcontract/gen/internal/traffic"
	"github.com/eventcontract/eventcontract/internal/contract"
)

func newLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn TYPE [FILE|FOLDER|-]...",
		Short: "Add the members that captured events have to a payload schema",
		Long: `Learn reads captured events of one type, and adds the members that they have to
its payload schema. New members are optional, and their types fit every value
seen, so all of that traffic stays valid. It prints how many events back each
guess. Review the edit, then run generate.

It changes nothing that the schema declares, and writes no payload value. An
object whose keys look like data becomes a map. Events of other types are
skipped. Invalid events are reported as validate reports them, and are not
learned from; the exit status is then 100.

` + captureHelp,
		Example: `  go tool eventcontract learn order/placed/v1 captured.jsonl
  go tool eventcontract learn order/placed/v1 --at /body dead-letters/
  go tool eventcontract learn order/placed/v1 --payload --dry-run responses.jsonl.gz`,
		Args: arguments(1, -1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return completeTypes(cmd, args, prefix)
		},
	}
	at := atFlag(cmd)
	barePayloads := cmd.Flags().Bool("payload", false, "read bare payloads, not whole events")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the guesses, and leave the schema as it is")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := catalog.Open(".")
		if err != nil {
			return err
		}
		v, err := c.Find(args[0])
		if err != nil {
			return err
		}
		sources, err := findCaptures(cmd, args[1:])
		if err != nil {
			return err
		}
		validator := traffic.Validator{At: string(*at), SkipOtherTypes: true}
		if *barePayloads {
			validator.PayloadType = v.Type
		}
		result, total, err := learnFrom(cmd, v, validator, sources)
		switch {
		case err != nil:
			return err
		case total.Valid == 0 && total.Invalid == 0:
			return fmt.Errorf("the captures hold no event of type %s; validate lists the types that they do hold", v.Type)
		case total.Valid == 0:
			fmt.Fprintf(cmd.OutOrStdout(), "\nThe captures hold no valid event of type %s, so nothing was learned.\n", finding.Printable(v.Type))
			return errFindings
		case result.Text != nil && !*dryRun:
			if err := replacePayloadSchema(c, v, result.Text); err != nil {
				return err
			}
		}
		printLearned(cmd.OutOrStdout(), result, total, v.Payload.Files[0].Path, *dryRun)
		if total.Invalid > 0 {
			return errFindings
		}
		return nil
	}
	return cmd
}

func learnFrom(cmd *cobra.Command, v *catalog.Version, validator traffic.Validator, sources *traffic.Sources) (*learn.Result, traffic.Tally, error) {
	m, err := v.Model()
	if err != nil {
		return nil, traffic.Tally{}, err
	}
	releases, err := v.Releases()
	if err != nil {
		return nil, traffic.Tally{}, err
	}
	learner := learn.New(m)
	validator.Specs, validator.Observe = map[string]*contract.Spec{v.Type: m.Spec()}, learner.Observe
	printer := textPrinter{cmd.OutOrStdout(), useColour(cmd.OutOrStdout())}
	_, total, err := readCaptures(cmd, validator, sources, func(findings []traffic.Finding) error {
		for _, f := range findings {
			printer.finding(f)
		}
		return nil
	})
	// The check command replays every example, so the new members must accept them all.
	for _, revision := range append([]*catalog.Revision{&v.Revision}, releases...) {
		if err == nil {
			err = allowExamples(learner, revision)
		}
	}
	if err != nil {
		return nil, total, err
	}
	return learner.Result(len(releases) > 0), total, nil
}

func allowExamples(learner *learn.Learner, revision *catalog.Revision) error {
	paths, err := revision.Examples()
	if err != nil {
		return err
	}
	for _, path := range paths {
		file, err := jsonvalue.ReadFile(path)
		if err != nil {
			return err
		}
		if data := file.Root.Get("data"); data != nil {
			if err := learner.Allow(data.JSON()); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

// replacePayloadSchema saves the new text of a version's payload schema with the
// file's line endings, and restores the old text if the new one cannot be used.
func replacePayloadSchema(c *catalog.Catalog, v *catalog.Version, text []byte) error {
	path, err := filepath.EvalSymlinks(v.Payload.Files[0].Path)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if bytes.Contains(old, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if err := replaceFile(path, text); err != nil {
		return err
	}
	edited, err := c.Load(v.ID)
	if err == nil {
		_, err = edited.Model()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the schema is unchanged, because it could not be used with the new members: %w", err), replaceFile(path, old))
	}
	return nil
}

// replaceFile replaces a file atomically, and keeps its permissions.
func replaceFile(path string, text []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err = os.WriteFile(temporary, text, info.Mode().Perm()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // the first error is the one to report
	}
	return err
}

func printLearned(out io.Writer, result *learn.Result, total traffic.Tally, path string, dryRun bool) {
	if total.Invalid > 0 {
		fmt.Fprintln(out)
	}
	if len(result.Guesses) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "member\ttype\tevents")
		for _, g := range result.Guesses {
			events := fmt.Sprint(g.Events)
			if g.AtLeast && g.Events < total.Valid {
				events = "at least " + events
			}
			fmt.Fprintf(table, "%s\t%s\t%s\n", finding.Printable(g.Path), g.Type, events)
		}
		_ = table.Flush() // a failed write to a terminal has nowhere to be reported
		fmt.Fprintln(out)
	}
	for _, note := range result.Notes {
		fmt.Fprintf(out, "note: %s\n", finding.Printable(note))
	}
	fmt.Fprintf(out, "Learned from %s.", plural(total.Valid, "event"))
	if total.Skipped > 0 {
		fmt.Fprintf(out, " Skipped %d of other types.", total.Skipped)
	}
	if total.Invalid > 0 {
		fmt.Fprintf(out, " Skipped %s.", plural(total.Invalid, "invalid message"))
	}
	switch path = finding.Printable(path); {
	case result.Text == nil:
		fmt.Fprintf(out, "\nThere is nothing to add to %s.\n", path)
	case dryRun:
		fmt.Fprintf(out, "\nThis was a dry run, so %s is unchanged.\n", path)
	default:
		fmt.Fprintf(out, "\nUpdated %s. Review it, then run go generate.\n", path)
	}
}
