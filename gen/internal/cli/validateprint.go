package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/traffic"
)

// trafficPrinter prints findings as they come, since there may be no end of them.
// Its writer is buffered, and keeps any error for the caller.
type trafficPrinter interface {
	finding(traffic.Finding)
	summary(byType []traffic.Tally, total traffic.Tally)
}

type trafficText struct {
	out    io.Writer
	colour bool
}

func (p trafficText) finding(f traffic.Finding) {
	message := fmt.Sprintf("%s (%s)", f.Detail, f.Rule)
	if f.Pointer != "" {
		message = f.Pointer + ": " + message
	}
	finding.WriteText(p.out, []finding.Finding{{Pos: schema.Pos{File: f.File, Line: f.Line, Col: f.Column}, Rule: f.Stage.String(), Message: message}}, p.colour)
}

func (p trafficText) summary(byType []traffic.Tally, total traffic.Tally) {
	if total.Invalid > 0 {
		fmt.Fprintln(p.out)
	}
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "type\tvalid\tinvalid")
	for _, t := range byType {
		fmt.Fprintf(table, "%s\t%d\t%d\n", cmp.Or(finding.Printable(t.Type), "(not a CloudEvent)"), t.Valid, t.Invalid)
	}
	fmt.Fprintf(table, "total\t%d\t%d\n", total.Valid, total.Invalid)
	_ = table.Flush()
}

// trafficJSON prints one object, with a line for each finding.
type trafficJSON struct {
	out     io.Writer
	started bool
}

const findingsOpening = `{"findings":[`

func (p *trafficJSON) finding(f traffic.Finding) {
	before := ","
	if !p.started {
		before, p.started = findingsOpening, true
	}
	text, _ := json.Marshal(f) // strings and numbers only
	fmt.Fprintf(p.out, "%s\n%s", before, text)
}

func (p *trafficJSON) summary(byType []traffic.Tally, total traffic.Tally) {
	before := "\n"
	if !p.started {
		before = findingsOpening
	}
	text, _ := json.Marshal(append([]traffic.Tally{}, byType...)) // strings and numbers only
	fmt.Fprintf(p.out, `%s],"types":%s,"valid":%d,"invalid":%d}`+"\n", before, text, total.Valid, total.Invalid)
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

// pause calls write with the line wiped.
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
