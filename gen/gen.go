// Package gen is the eventcontract command as a function, for programs and
// tests that would rather not start a process.
package gen

import (
	"io"

	"github.com/eventcontract/eventcontract/gen/internal/cli"
)

// Run runs the command with args, which leave out the program's name. It
// returns the exit status: 0 if all is well, 100 for findings, and 1 if the
// command could not run.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return cli.Run(args, stdin, stdout, stderr)
}
