package cli

import (
	"fmt"
	"path"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/scaffold"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

func newNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new DOMAIN/EVENT/vN",
		Short: "Start an event, or its next major version",
		Long: `New starts a first version with a small schema and a working example. A later
version starts as a copy of the one before it, examples included, with its own type.

With --from-go the schema is drafted from a Go type and its comments, and accepts
the JSON that encoding/json writes for it. That builds and runs the type's package.`,
		Example: `  go tool eventcontract new order/placed/v1
  go tool eventcontract new order/placed/v2
  go tool eventcontract new order/shipped/v1 --from-go ./orders.Shipped`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	goType := cmd.Flags().String("from-go", "", "draft the schema from a Go `TYPE`, such as ./orders.Placed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id, err := catalog.ParseID(args[0])
		if err != nil {
			return err
		}
		c, err := catalog.Open(".")
		if err != nil {
			return err
		}
		v, written, err := scaffold.New(c, id, *goType)
		if err != nil {
			return err
		}
		for _, file := range written {
			fmt.Fprintln(cmd.OutOrStdout(), "wrote", finding.Printable(file))
		}
		fmt.Fprintf(cmd.OutOrStdout(), "next: describe %s in %s, then run: go generate ./...\n", finding.Printable(v.Type), path.Join(v.Dir, schema.PayloadFile))
		return nil
	}
	return cmd
}
