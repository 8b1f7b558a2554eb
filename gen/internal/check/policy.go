package check

import (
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
