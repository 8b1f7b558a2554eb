package compat

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// maxBreaks is how many different breaks are looked for in each direction.
const maxBreaks = 10

// maxEffort is how much work the reference validator is asked to do. It
// remembers nothing, so a diamond of references costs it exponential time.
const maxEffort = 4_000_000

// direction sets one revision's writer against the other's reader.
type direction struct {
	*comparison
	forward          bool // the writer is the new one
	writers, readers []*schema.Document
	answer           *Answer
}

// decide looks for a value that is written and refused. After each one, it lets
// the reader off the clause to blame, and looks for another.
func (d direction) decide() error {
	written := d.written(d)
	var waived []instance.Clause
	var pointers []string
	for len(waived) < maxBreaks {
		witness, fault, outcome, err := d.findBreak(written, waived)
		if outcome == instance.Undecided && waived == nil {
			d.giveUp()
		}
		if err != nil || outcome != instance.Found {
			return err
		}
		if waived == nil {
			*d.answer = Answer{Breaking, witness.JSON()}
		}
		// A waiver inside a oneOf or a not can make the reader stricter, and so invent a fault.
		_, pointer := fault.Path.Follow(witness)
		if (fault.Keyword != "oneOf" && fault.Keyword != "not") || !slices.ContainsFunc(pointers, func(p string) bool { return strings.HasPrefix(p, pointer) }) {
			d.report.Findings = append(d.report.Findings, d.explain(witness, fault))
		}
		if waived, pointers = append(waived, fault.Clause), append(pointers, pointer); d.writer.Weary() {
			break
		}
	}
	return nil
}

// findBreak counts a witness that the reference validator does not confirm as undecided.
func (d direction) findBreak(written instance.Term, waived []instance.Clause) (*instance.Value, instance.Fault, instance.Outcome, error) {
	mode, readers := instance.Literal, instance.Roots(d.readers...).Sure
	if d.policy {
		mode = instance.Reader
	}
	reader := d.writer.Read(mode, waived...)
	refused := reader.Term(readers...).Not()
	v, outcome := reader.Find(written, refused)
	if outcome != instance.Found {
		return nil, instance.Fault{}, outcome, nil
	}
	if d.policy && waived == nil {
		v = d.portable(v, written, refused)
	}
	fault, blamed := reader.Blame(v, readers...)
	confirmed, err := d.confirm(v)
	if !blamed || !confirmed {
		outcome = instance.Undecided
	}
	return v, fault, outcome, err
}

// portable prefers a witness that any validator confirms, not only one that asserts formats.
func (d direction) portable(v *instance.Value, written, refused instance.Term) *instance.Value {
	literal := d.writer.Read(instance.Literal)
	valid, invalid := literal.Term(instance.Roots(d.writers...).Sure...), literal.Term(instance.Roots(d.readers...).Sure...).Not()
	if literal.Holds(literal.And(valid, invalid), v) {
		return v
	}
	if better, outcome := literal.Find(written, refused, valid, invalid); outcome == instance.Found {
		return better
	}
	return v
}

// confirm asks the reference validator about both sides.
func (d direction) confirm(v *instance.Value) (bool, error) {
	if instance.Effort(v, instance.Roots(slices.Concat(d.writers, d.readers)...).Sure...) > maxEffort {
		return false, nil
	}
	witness := v.JSON()
	written, err := d.accepts(d.writers, witness)
	if err != nil {
		return false, err
	}
	read, err := d.accepts(d.readers, witness)
	return written && !read, err
}

func (d direction) accepts(docs []*schema.Document, text []byte) (bool, error) {
	accepted := true
	for _, doc := range docs {
		validator, err := doc.Reference(d.policy)
		if err != nil {
			return false, err
		}
		accepted = accepted && validator.Validate(text) == nil
	}
	return accepted, nil
}

func (d direction) giveUp() {
	claim := "new readers accept all that old writers wrote"
	if d.forward {
		claim = "old readers accept all that new writers write"
	}
	d.answer.Verdict = Undecided
	d.report.Findings = append(d.report.Findings, finding.New(d.start(), ruleUndecided,
		"could neither prove nor disprove that %s; make the edit in smaller steps, leave patterns with look-around or back-references as they were, or %s", claim, nextMajor))
}
