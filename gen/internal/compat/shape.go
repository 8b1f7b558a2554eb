package compat

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// maxBreaks is how many different breaks are looked for in each direction.
const maxBreaks = 10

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
	readers := instance.Roots(d.readers...)
	written := d.written(instance.Roots(d.writers...), readers)
	mode := instance.Literal
	if d.policy {
		mode = instance.Reader
	}
	var waived []instance.Clause
	for len(waived) < maxBreaks {
		reader := d.writer.Read(mode, waived...)
		refused := reader.Term(readers.Sure...).Not()
		v, outcome := reader.Find(written, refused)
		if outcome == instance.Empty {
			return nil
		}
		confirmed := false
		if outcome == instance.Found {
			if len(waived) == 0 {
				v = d.portable(v, written, refused)
			}
			var err error
			if confirmed, err = d.confirm(v.JSON()); err != nil {
				return err
			}
		}
		if !confirmed {
			if len(waived) == 0 {
				d.giveUp()
			}
			return nil
		}
		fault, _ := reader.Blame(v, readers.Sure...)
		if len(waived) == 0 {
			*d.answer = Answer{Breaking, v.JSON()}
		}
		d.report.Findings = append(d.report.Findings, d.explain(v, fault))
		// Waiving a clause in a oneOf can make the reader stricter, and its faults unreal.
		if slices.Contains(waived, fault.Clause) {
			return nil
		}
		waived = append(waived, fault.Clause)
	}
	return nil
}

// portable prefers a witness that any validator confirms, not only one that asserts formats.
func (d direction) portable(v *instance.Value, written, refused instance.Term) *instance.Value {
	if !d.policy {
		return v
	}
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
func (d direction) confirm(witness []byte) (bool, error) {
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
