package traffic

import (
	"errors"
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract"
)

// Finding is one rule that a message breaks. It holds no payload value.
type Finding struct {
	File   string              `json:"file"`
	Line   int                 `json:"line"`   // of a syntax error, or else where the message starts
	Column int                 `json:"column"` // in bytes
	Type   string              `json:"type,omitempty"`
	Stage  eventcontract.Stage `json:"stage"`
	eventcontract.Violation
}

// Judge gives the verdicts of the generated code.
type Judge struct {
	Specs   map[string]*eventcontract.Spec // by type
	Payload *eventcontract.Spec            // if set, every message is a bare payload of this type
}

// maxTypeLength cuts a type that the catalog does not have.
const maxTypeLength = 200

// verdict returns a message's type, if it has one, and its refusal, if any.
func (j Judge) verdict(message []byte) (eventType string, err error) {
	if j.Payload != nil {
		return j.Payload.Type, j.Payload.CheckData(message)
	}
	m, err := eventcontract.Parse(message)
	if err != nil {
		return "", err
	}
	if spec := j.Specs[m.Type]; spec != nil {
		return spec.Type, spec.Check(m)
	}
	eventType = fmt.Sprintf("%.*s", maxTypeLength, m.Type) // a copy, which lets the message go
	return eventType, refusal(eventcontract.StageEnvelope, "/type", "unknown-type", "the catalog has no type "+eventType)
}

func refusal(stage eventcontract.Stage, pointer, rule, detail string) *eventcontract.Error {
	return &eventcontract.Error{Stage: stage, Violations: []eventcontract.Violation{{Pointer: pointer, Rule: rule, Detail: detail}}}
}

// outcome is the verdict on one record.
type outcome struct {
	eventType string
	findings  []Finding
}

func (j Judge) judge(file string, r record) (o outcome) {
	var err error
	if r.fault != "" {
		err = refusal(eventcontract.StageSyntax, "", "json", r.fault)
	} else {
		o.eventType, err = j.verdict(r.text)
	}
	if err == nil {
		return o
	}
	refused, _ := errors.AsType[*eventcontract.Error](err) // the runtime has no other kind
	for _, v := range refused.Violations {
		f := Finding{File: file, Line: r.line, Column: r.column, Type: o.eventType, Stage: refused.Stage, Violation: v}
		if f.Stage == eventcontract.StageSyntax {
			f.locate()
		}
		o.findings = append(o.findings, f)
	}
	return o
}

// locate turns the place that a syntax error names in its message into one in the file.
func (f *Finding) locate() {
	cause, where, _ := strings.Cut(f.Detail, " at line ")
	var line, column int
	if _, err := fmt.Sscanf(where, "%d, column %d", &line, &column); err != nil {
		return
	}
	if line == 1 {
		column += f.Column - 1
	}
	f.Line, f.Column, f.Detail = f.Line+line-1, column, cause
}
