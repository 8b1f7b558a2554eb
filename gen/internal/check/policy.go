package check

import (
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
)

// terms are what a policy demands of a revision with regard to one earlier revision.
type terms struct {
	forward, replay bool
	// declarations is set if Go code may still be written against the earlier
	// revision, so that nothing it declares may go.
	declarations bool
	// deprecatedMayGo exempts from that what the earlier revision deprecated.
	deprecatedMayGo bool
}

// termsOf applies a policy to the release with a number, when latest is the number of the latest.
func termsOf(p catalog.Policy, number, latest int) terms {
	t := terms{forward: p.ChecksForward(number), replay: p.ChecksReplay(number)}
	if p.Compatibility == catalog.Backward { // readers are upgraded first, so only those of the latest release remain
		t.declarations, t.deprecatedMayGo = number >= latest, true
	} else {
		t.declarations, t.deprecatedMayGo = number >= p.OldestReader, p.OldestReader > 0
	}
	return t
}

// forbid reports whether the terms rule out a change.
func (t terms) forbid(c *finding.Change) bool {
	switch {
	case c.Forward || c.Replay:
		return c.Forward && t.forward || c.Replay && t.replay
	case c.Kind == finding.Removed || c.Kind == finding.GoNameGone:
		return t.declarations && (!c.Deprecated || !t.deprecatedMayGo)
	default:
		return t.declarations
	}
}

// within reports whether other demands all that t does.
func (t terms) within(other terms) bool {
	return (!t.forward || other.forward) && (!t.replay || other.replay) &&
		(!t.declarations || other.declarations && (t.deprecatedMayGo || !other.deprecatedMayGo))
}

// violations returns the findings of a comparison that the terms rule out. A Go
// source break or a refused example that follows from another finding shares
// that finding's fate, and is not reported on its own.
func (t terms) violations(all []finding.Finding) (violations []finding.Finding) {
	effects := map[*finding.Change][]finding.Finding{} // by their cause
	for _, f := range all {
		var found []*finding.Change
		for _, other := range all {
			if causes(other.Change, f.Change) {
				found = append(found, other.Change)
			}
		}
		switch forbidden := slices.IndexFunc(found, t.forbid); {
		case !t.forbid(f.Change):
		case forbidden >= 0:
			effects[found[forbidden]] = append(effects[found[forbidden]], f)
		default:
			// The policy allows the cause, and the generated types have to follow it.
			f.Warning = found != nil && isSourceChange(f.Change)
			violations = append(violations, f)
		}
	}
	for i, f := range violations {
		violations[i].Message += describeEffects(effects[f.Change])
	}
	return violations
}

func describeEffects(effects []finding.Finding) (text string) {
	for _, rule := range []string{ruleGoSource, ruleOldExample} {
		ofRule := slices.DeleteFunc(slices.Clone(effects), func(f finding.Finding) bool { return f.Rule != rule })
		switch len(ofRule) {
		case 0:
		case 1:
			text += fmt.Sprintf(" (also %s: %s)", rule, ofRule[0].Message)
		default:
			text += fmt.Sprintf(" (also %s: %s; and %d more)", rule, ofRule[0].Message, len(ofRule)-1)
		}
	}
	return text
}
