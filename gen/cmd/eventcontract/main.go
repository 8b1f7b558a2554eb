// Command eventcontract generates Go from a catalog of event schemas, and
// keeps the catalog compatible. Run it with --help for its commands.
package main

import (
	"os"

	"github.com/eventcontract/eventcontract/gen"
)

func main() {
	os.Exit(gen.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
