// Package storecmd has ready-made subcommands for operating the quarantine and
// the outbox of a [sqlstore.Store]. A service mounts them in its own binary,
// which already has the database driver and the handlers:
//
//	crm quarantine list --stage routing
//	crm outbox retry --all
//
// The exit status is 0 on success, 100 if a replay left messages in the
// quarantine, and 1 if the command could not run.
package storecmd

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// The exit statuses.
const (
	exitOK       = 0
	exitError    = 1
	exitFindings = 100
)

// errFindings makes a command exit with exitFindings. It has already said why.
var errFindings = errors.New("findings")

// A group is the set of commands that one word, such as quarantine, leads to.
type group struct {
	name     string
	commands []command
	// Several quarantines or outboxes can share a store. The flag ownerFlag
	// chooses one of those that owners lists, instead of defaultOwner.
	ownerFlag, defaultOwner string
	owners                  func(context.Context) ([]string, error)
}

// A command is one verb, such as list.
type command struct {
	name, operands, summary string
	run                     func(context.Context, *invocation) error
}

// An invocation is one run of a command. The command declares its flags and then calls parse.
type invocation struct {
	*flag.FlagSet
	group          *group
	args           []string
	takesNumbers   bool
	stdout, stderr io.Writer

	json    bool
	owner   string  // The name of the consumer or the outbox.
	numbers []int64 // The operands.
}

// dispatch runs the command that args name, and returns the exit status.
func (g *group) dispatch(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	prefix, commands := filepath.Base(os.Args[0])+" "+g.name, g.commands
	if len(args) == 0 {
		printCommands(stderr, prefix, commands)
		return exitError
	}
	if slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]) {
		printCommands(stdout, prefix, commands)
		return exitOK
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		fmt.Fprintf(stderr, "%s: unknown command %q\n\n", prefix, args[0])
		printCommands(stderr, prefix, commands)
		return exitError
	}

	c := commands[i]
	inv := &invocation{
		FlagSet: flag.NewFlagSet(prefix+" "+c.name, flag.ContinueOnError),
		group:   g, args: args[1:], takesNumbers: c.operands != "", stdout: stdout, stderr: stderr,
	}
	inv.SetOutput(io.Discard)
	inv.BoolVar(&inv.json, "json", false, "print JSON")
	inv.StringVar(&inv.owner, g.ownerFlag, g.defaultOwner, fmt.Sprintf("use the %s with this `NAME` instead of %q", g.ownerFlag, g.defaultOwner))
	switch err := c.run(ctx, inv); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.Is(err, flag.ErrHelp):
		inv.printUsage(c)
		return exitOK
	default:
		fmt.Fprintf(stderr, "%s: %v\n", inv.Name(), err)
		return exitError
	}
}

func printCommands(w io.Writer, prefix string, commands []command) {
	fmt.Fprintf(w, "Usage: %s COMMAND [flags]\n\n", prefix)
	t := newTable(w)
	for _, c := range commands {
		t.row("", c.name+" "+c.operands, c.summary)
	}
	_ = t.flush() // There is nowhere to report a failure to print help.
	fmt.Fprintf(w, "\nRun %s COMMAND --help for its flags.\n", prefix)
}

func (inv *invocation) printUsage(c command) {
	fmt.Fprintf(inv.stdout, "Usage: %s [flags] %s\n\n%s.\n\n", inv.Name(), c.operands, c.summary)
	t := newTable(inv.stdout)
	inv.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		t.row("", "--"+f.Name+" "+value, usage)
	})
	_ = t.flush() // There is nowhere to report a failure to print help.
}

// noteOtherOwners says where else the store holds messages, so that a search for
// a person's data does not miss those of a renamed consumer or another outbox.
func (inv *invocation) noteOtherOwners(ctx context.Context) error {
	owners, err := inv.group.owners(ctx)
	if owners = slices.DeleteFunc(owners, func(name string) bool { return name == inv.owner }); len(owners) > 0 {
		fmt.Fprintf(inv.stderr, "This covers only %q. The database also holds messages of %q: repeat it with --%s NAME.\n", inv.owner, owners, inv.group.ownerFlag)
	}
	return err
}

// textFlag declares a flag whose value is given once and is not empty. An empty
// filter, as from an unset shell variable, would select everything.
func (inv *invocation) textFlag(name, usage string, set func(string) error) {
	given := false
	inv.Func(name, usage, func(value string) error {
		switch {
		case value == "":
			return errors.New("it must not be empty")
		case given:
			return errors.New("the flag can be given only once")
		}
		given = true
		return set(value)
	})
}

// assignTo returns a function for textFlag that accepts any value.
func assignTo(target *string) func(string) error {
	return func(value string) error {
		*target = value
		return nil
	}
}

// parse reads flags and entry numbers, in any order.
func (inv *invocation) parse() error {
	for args := inv.args; ; args = inv.Args()[1:] {
		if err := inv.Parse(args); err != nil {
			return fmt.Errorf("%w (see --help)", err)
		}
		if inv.NArg() == 0 {
			return nil
		}
		if !inv.takesNumbers {
			return fmt.Errorf("unexpected argument %q (see --help)", inv.Arg(0))
		}
		number, err := strconv.ParseInt(inv.Arg(0), 10, 64)
		if err != nil || number <= 0 {
			return fmt.Errorf("%q is not a number from the NUMBER column of list", inv.Arg(0))
		}
		if !slices.Contains(inv.numbers, number) {
			inv.numbers = append(inv.numbers, number)
		}
	}
}
