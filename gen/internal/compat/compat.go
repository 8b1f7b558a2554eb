// Package compat decides whether a new revision of a schema can stand in for an
// old one. It compares the sets of values that they allow, and says
// "compatible" only when that is proved.
package compat

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// The ids of the rules.
const (
	ruleForward   = "FORWARD_BREAK"
	ruleReplay    = "REPLAY_BREAK"
	ruleUndecided = "UNDECIDED"
	ruleMeaning   = "MEANING_CHANGED"
	ruleRemoved   = "DECLARATION_REMOVED"
	ruleRange     = "INTEGER_RANGE"
)

const nextMajor = "ship it in the next major version"

// Verdict is the answer for one direction.
type Verdict string

// The verdicts.
const (
	Compatible Verdict = "compatible"
	Breaking   Verdict = "breaking"
	Undecided  Verdict = "undecided"
)

// Answer is a verdict. A break in shape comes with a value that one side's
// writer can write and the other side's reader refuses.
type Answer struct {
	Verdict Verdict         `json:"verdict"`
	Witness json.RawMessage `json:"witness,omitempty"`
}

// Report is the outcome of a comparison. The edit is allowed if it has no findings.
type Report struct {
	Forward  Answer // whether an old reader accepts all that a new writer writes
	Replay   Answer // whether a new reader accepts all that an old writer wrote
	Findings []finding.Finding
}

// Payloads holds two revisions of a payload's schema to the policy.
func Payloads(before, after *schema.Document) (Report, error) {
	return PayloadsUnder(before, after, nil, nil)
}

// PayloadsUnder is Payloads for revisions that have profiles. What those
// declare below data is written too, and the payload's schema must take it.
func PayloadsUnder(before, after *schema.Document, oldProfiles, newProfiles []*schema.Document) (Report, error) {
	c := newComparison(instance.Writer, []*schema.Document{before}, []*schema.Document{after})
	old, now := instance.Payload(before, oldProfiles), instance.Payload(after, newProfiles)
	c.written = func(d direction) instance.Term {
		writer, later := old, now
		if d.forward {
			writer, later = now, instance.Place{}
		}
		return c.writer.And(c.writer.Term(writer.Sure...), c.writer.Declared(writer, later))
	}
	return c.run()
}

// Profiles holds two revisions of a type's envelope profiles to the policy.
// All the documents in a list apply, and a list may be empty. The payload's
// schema matters only to profiles that speak of data.
func Profiles(eventType string, payload *schema.Document, before, after []*schema.Document) (Report, error) {
	c := newComparison(instance.Writer, before, after)
	c.written = func(d direction) instance.Term {
		return c.writer.Envelopes(eventType, c.writer.Term(payload.Root), instance.Roots(d.writers...), instance.Roots(d.readers...))
	}
	c.implied = instance.Implied(instance.Roots(slices.Concat(before, after)...))
	return c.run()
}

// Literal compares two schemas as the specification reads them: a writer may
// write any valid value, formats are annotations, and so are our own keywords.
func Literal(before, after *schema.Document) (Report, error) {
	c := newComparison(instance.Literal, []*schema.Document{before}, []*schema.Document{after})
	c.written = func(d direction) instance.Term { return c.writer.Term(d.writers[0].Root) }
	return c.run()
}

type comparison struct {
	before, after []*schema.Document
	policy        bool
	writer        *instance.Reading
	written       func(direction) instance.Term // all that a writer can write
	implied       []string                      // the attributes that both revisions write, declared or not
	report        Report
}

func newComparison(mode instance.Mode, before, after []*schema.Document) *comparison {
	return &comparison{
		before: before, after: after, policy: mode != instance.Literal, writer: instance.NewSolver().Read(mode),
		report: Report{Forward: Answer{Verdict: Compatible}, Replay: Answer{Verdict: Compatible}},
	}
}

func (c *comparison) run() (Report, error) {
	// An unchanged schema passes even if it is beyond the solver.
	if slices.EqualFunc(c.before, c.after, func(a, b *schema.Document) bool { return bytes.Equal(a.SelfContained(), b.SelfContained()) }) {
		return c.report, nil
	}
	for _, d := range []direction{
		{comparison: c, forward: true, answer: &c.report.Forward, writers: c.after, readers: c.before},
		{comparison: c, answer: &c.report.Replay, writers: c.before, readers: c.after},
	} {
		if err := d.decide(); err != nil {
			return Report{}, err
		}
	}
	if c.policy {
		c.compareMeanings()
	}
	c.report.Findings = finding.Sorted(c.report.Findings)
	return c.report, nil
}

// start returns the position for a finding about the new revision as a whole.
func (c *comparison) start() schema.Pos {
	docs := slices.Concat(c.before, c.after)
	return docs[len(docs)-1].Root.Pos
}
