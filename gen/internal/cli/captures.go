package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/eventcontract/eventcontract/gen/internal/traffic"
)

// captureHelp describes the input of the commands that read captured traffic.
const captureHelp = `A file holds one event, a batch, JSON Lines or one event after another, and may
be compressed with gzip. A folder stands for the .json, .jsonl and .ndjson files
below it. With no name, or with -, standard input is read. If a tool has saved
each event inside a wrapper, --at says where: /payload for kcat -J, or /body for
most Service Bus tools. The event there may be an object or a string of JSON.`

// pointerFlag is a flag whose value is a JSON Pointer.
type pointerFlag string

func atFlag(cmd *cobra.Command) *pointerFlag {
	at := new(pointerFlag)
	cmd.Flags().Var(at, "at", "read each message from this JSON `POINTER` in its wrapper, such as /payload")
	return at
}

func (p *pointerFlag) String() string { return string(*p) }

func (p *pointerFlag) Type() string { return "pointer" }

func (p *pointerFlag) Set(value string) error {
	if value != "" && !strings.HasPrefix(value, "/") {
		return errors.New("a JSON Pointer starts with a slash, as in /payload")
	}
	*p = pointerFlag(value)
	return nil
}

// findCaptures resolves a command's FILE arguments.
func findCaptures(cmd *cobra.Command, names []string) (*traffic.Sources, error) {
	if len(names) == 0 {
		if stdin, ok := cmd.InOrStdin().(*os.File); ok && isTerminal(stdin) {
			return nil, fmt.Errorf("name a file or a folder, or pipe events in\nusage: %s", cmd.UseLine())
		}
		names = []string{traffic.Stdin}
	}
	sources, err := traffic.Find(names, cmd.InOrStdin())
	if err == nil && sources.Skipped > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: skipped %s not named %s\n", plural(sources.Skipped, "file"), traffic.CaptureNames)
	}
	return sources, err
}

// readCaptures runs a validator, with a progress line on a terminal. It returns the tally of each type and their sum.
func readCaptures(cmd *cobra.Command, validator traffic.Validator, sources *traffic.Sources, report func([]traffic.Finding) error) (byType []traffic.Tally, total traffic.Tally, err error) {
	bar := startProgress(cmd.ErrOrStderr(), sources)
	defer bar.stop()
	byType, err = validator.Run(cmd.Context(), sources, func(findings []traffic.Finding) (err error) {
		bar.pause(func() { err = report(findings) })
		return err
	})
	for _, t := range byType {
		total.Valid += t.Valid
		total.Invalid += t.Invalid
		total.Skipped += t.Skipped
	}
	return byType, total, err
}

// progress keeps a line on a terminal that says how much has been read.
type progress struct {
	mu      sync.Mutex
	out     io.Writer
	timer   *time.Timer
	shown   bool
	stopped bool
}

func startProgress(out io.Writer, sources *traffic.Sources) *progress {
	const interval = 250 * time.Millisecond
	p := &progress{out: out, stopped: !isTerminal(out)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(interval, func() {
		p.pause(func() {
			if p.stopped {
				return
			}
			read := sources.BytesRead()
			if fmt.Fprintf(out, "%d MB read", read/1e6); sources.Size > 0 {
				fmt.Fprintf(out, ", %d%%", read*100/sources.Size)
			}
			p.shown = true
			p.timer.Reset(interval)
		})
	})
	return p
}

// pause erases the line and calls write.
func (p *progress) pause(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprintf(p.out, "\r%30s\r", "")
		p.shown = false
	}
	write()
}

func (p *progress) stop() { p.pause(func() { p.stopped = true }) }
