package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/scaffold"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init --prefix PREFIX",
		Short: "Start a catalog in this folder",
		Long: `Init writes schemas/catalog.json with its schema for editors, an envelope
profile with tracing, correlation and causation attributes, and generate.go.
It keeps any of them that exists, except that it updates the schemas for editors.
It also marks generated and released files in .gitattributes, so that reviews
collapse them.`,
		Example: "  go tool eventcontract init --prefix com.example.shop",
		Args:    arguments(0, 0),
	}
	prefix := cmd.Flags().String("prefix", "", "what every event type starts with: a reverse DNS `NAME` that you own")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *prefix == "" {
			return errors.New("--prefix is missing; give a reverse DNS name that you own, as in: eventcontract init --prefix com.example.shop")
		}
		written, kept, err := scaffold.Init(*prefix)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		for _, file := range written {
			fmt.Fprintln(out, "wrote", file)
		}
		for _, file := range kept {
			fmt.Fprintln(out, "kept", file)
		}
		if text, _ := os.ReadFile(scaffold.GenerateFile); !bytes.Contains(text, []byte("eventcontract generate")) {
			fmt.Fprintf(out, "add this line to %s: %s\n", scaffold.GenerateFile, scaffold.Directive)
		}
		fmt.Fprintln(out, "next: go tool eventcontract new order/placed/v1")
		return nil
	}
	return cmd
}
