package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/importer"
	"github.com/eventcontract/eventcontract/gen/internal/scaffold"
)

func newImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add the messages of an AsyncAPI document to the catalog",
		Long: `Import makes a version for each message of an AsyncAPI 2 or 3 document, in JSON
or YAML and in one file or several. It keeps type strings, descriptions and
examples, and puts the schemas that several messages use in schemas/common.

It says what it skips, such as a message whose schema is Avro. It overwrites
nothing, so it can run again when the document has new messages.`,
		Example: "  go tool eventcontract import asyncapi.yaml",
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := catalog.Open(".")
			if err != nil {
				return err
			}
			report, err := scaffold.Import(c, args[0])
			if err != nil {
				return err
			}
			return printImport(cmd.OutOrStdout(), c, report)
		},
	}
}

func printImport(out io.Writer, c *catalog.Catalog, report *scaffold.ImportReport) error {
	var imported, kept, skipped int
	for _, m := range report.Messages {
		var line string
		switch dir := c.Path(catalog.SchemasDir, m.ID.String()); {
		case m.Skipped != nil:
			line, skipped = fmt.Sprintf("skipped %s: %v", cmp.Or(m.Name, "a message"), m.Skipped), skipped+1
		case m.Exists:
			line, kept = fmt.Sprintf("skipped %s: %s exists, and is kept as it is", m.Name, dir), kept+1
		default:
			line, imported = fmt.Sprintf("wrote %s, with the type %s", dir, m.Type), imported+1
		}
		fmt.Fprintln(out, finding.Printable(line))
	}
	for _, file := range report.Shared {
		fmt.Fprintln(out, "wrote", finding.Printable(file))
	}
	printNotes(out, report.Notes)
	if imported+kept == 0 {
		return errors.New("no message of the document could be imported")
	}
	fmt.Fprintf(out, "%s: %d imported, %d already in the catalog, %d skipped\n", plural(len(report.Messages), "message"), imported, kept, skipped)
	if imported > 0 {
		fmt.Fprintln(out, "next: go generate ./...")
	}
	return nil
}

func printNotes(out io.Writer, notes []importer.Note) {
	for _, n := range notes {
		fmt.Fprintln(out, finding.Printable(fmt.Sprintf("%s: %s", n.Pos, n.Text)))
	}
}
