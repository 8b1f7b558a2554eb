package check

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// businessKey is a version's x-key, with what is needed to compare it with another's.
type businessKey struct {
	id       catalog.ID
	pos      schema.Pos
	members  []string
	declared []string // all the members of the payload
}

func keyOf(v *catalog.Version) businessKey {
	for _, n := range v.Payload.Root.Conjuncts() {
		if n.Key != nil {
			return businessKey{v.ID, n.At("x-key"), n.Key, model.Roots(v.Payload).Whole().Names()}
		}
	}
	return businessKey{id: v.ID}
}

// lintKeys takes the keys in the catalog's order. The versions of an event
// compare their keys by position, so that a member can be renamed; two
// different members must not share a position.
func lintKeys(keys []businessKey) (findings []finding.Finding) {
	for i, key := range keys {
		for _, earlier := range slices.Backward(keys[:i]) {
			if earlier.id.Domain != key.id.Domain || earlier.id.Event != key.id.Event {
				break
			}
			if at := key.mismatch(earlier); at >= 0 {
				findings = append(findings, finding.New(key.pos, ruleKeyMismatch,
					"x-key has %q where %s has %q, so consumers drop one of two facts that have the same value there; keep the members and their order, or make this another event",
					key.members[at], earlier.id, earlier.members[at]))
			}
		}
	}
	return findings
}

// mismatch returns the first position at which two keys have different members, or -1.
// A member that was only renamed is the same member.
func (k businessKey) mismatch(other businessKey) int {
	if len(k.members) != len(other.members) {
		return -1
	}
	for i, name := range k.members {
		if was := other.members[i]; was != name && (slices.Contains(k.declared, was) || slices.Contains(other.declared, name)) {
			return i
		}
	}
	return -1
}
