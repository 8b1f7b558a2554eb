package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/traffic"
)

// trafficPrinter prints findings as they come, since the input may be endless.
// Its writer is buffered, and keeps any error for the caller.
type trafficPrinter interface {
	finding(traffic.Finding)
	summary(byType []traffic.Tally, total traffic.Tally)
}

type textPrinter struct {
	out    io.Writer
	colour bool
}

func (p textPrinter) finding(f traffic.Finding) {
	message := fmt.Sprintf("%s (%s)", f.Detail, f.Rule)
	if f.Pointer != "" {
		message = f.Pointer + ": " + message
	}
	finding.WriteText(p.out, []finding.Finding{{Pos: schema.Pos{File: f.File, Line: f.Line, Col: f.Column}, Rule: f.Stage.String(), Message: message}}, p.colour)
}

func (p textPrinter) summary(byType []traffic.Tally, total traffic.Tally) {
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

// jsonPrinter prints one object, with a line for each finding.
type jsonPrinter struct {
	out     io.Writer
	started bool
}

const findingsOpening = `{"findings":[`

func (p *jsonPrinter) finding(f traffic.Finding) {
	before := ","
	if !p.started {
		before, p.started = findingsOpening, true
	}
	text, _ := json.Marshal(f) // strings and numbers only
	fmt.Fprintf(p.out, "%s\n%s", before, text)
}

func (p *jsonPrinter) summary(byType []traffic.Tally, total traffic.Tally) {
	before := "\n"
	if !p.started {
		before = findingsOpening
	}
	text, _ := json.Marshal(append([]traffic.Tally{}, byType...)) // strings and numbers only
	fmt.Fprintf(p.out, `%s],"types":%s,"valid":%d,"invalid":%d}`+"\n", before, text, total.Valid, total.Invalid)
}
