package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/traffic"
)

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate [FILE|FOLDER|-]...",
		Short: "Check captured events against the catalog",
		Long: `Validate gives the verdicts of the generated code, with no compile step.

A file holds one event, a batch, JSON Lines or one event after another. A folder
stands for the .json, .jsonl and .ndjson files below it, hidden ones aside. With
no name, or with -, standard input is read. With --payload, every message is a
bare payload, and an array is one payload and not a batch.

Each broken rule is printed as file:line:column: stage: pointer: cause (rule),
and then a summary by type. A bad line does not stop the run. No payload value is
printed. An empty file and a type that the catalog lacks are findings too.`,
		Example: `  go tool eventcontract validate captured.jsonl
  go tool eventcontract validate --format json dead-letters/
  go tool eventcontract validate --payload order/placed/v1 response.json
  gzip -dc events.jsonl.gz | go tool eventcontract validate`,
	}
	payload := cmd.Flags().String("payload", "", "read bare payloads of this `TYPE`, or of a folder such as order/placed/v1")
	_ = cmd.RegisterFlagCompletionFunc("payload", completeTypes) // the flag exists
	format := formatFlag(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			if stdin, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(stdin) {
				return fmt.Errorf("name a file or a folder, or pipe events in\nusage: %s", cmd.UseLine())
			}
			names = []string{traffic.Stdin}
		}
		if *payload == "" && cmd.Flags().Changed("payload") {
			return errors.New("--payload needs a type")
		}
		judge, err := newJudge(*payload)
		if err != nil {
			return err
		}
		sources, err := traffic.Find(names, cmd.InOrStdin())
		if err != nil {
			return err
		}
		if sources.Skipped > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: skipped %s not named *.json, *.jsonl or *.ndjson\n", plural(sources.Skipped, "file"))
		}
		return validate(cmd, judge, sources, *format == "json")
	}
	return cmd
}

func newJudge(payloadType string) (judge traffic.Judge, err error) {
	c, err := catalog.Open(".")
	if err != nil {
		return judge, err
	}
	spec := func(v *catalog.Version) (*eventcontract.Spec, error) {
		p, err := v.Model()
		if err != nil {
			return nil, err
		}
		return p.Spec(), nil
	}
	if payloadType != "" {
		v, err := c.Find(payloadType)
		if err == nil {
			judge.Payload, err = spec(v)
		}
		return judge, err
	}
	specs, err := catalog.Each(c, spec)
	judge.Specs = map[string]*eventcontract.Spec{}
	for _, s := range specs {
		judge.Specs[s.Type] = s
	}
	return judge, err
}

func validate(cmd *cobra.Command, judge traffic.Judge, sources *traffic.Sources, asJSON bool) error {
	out := bufio.NewWriter(cmd.OutOrStdout())
	var printer trafficPrinter = trafficText{out, useColour(cmd.OutOrStdout())}
	if asJSON {
		printer = &trafficJSON{out: out}
	}
	bar := startProgress(cmd.ErrOrStderr(), sources)
	tallies, err := judge.Check(cmd.Context(), sources, func(findings []traffic.Finding) (err error) {
		bar.pause(func() {
			for _, f := range findings {
				printer.finding(f)
			}
			err = out.Flush()
		})
		return err
	})
	bar.stop()
	if err != nil {
		return err
	}
	var total traffic.Tally
	for _, t := range tallies {
		total.Valid, total.Invalid = total.Valid+t.Valid, total.Invalid+t.Invalid
	}
	printer.summary(tallies, total)
	if err := out.Flush(); err != nil || total.Invalid == 0 {
		return err
	}
	return errFindings
}
