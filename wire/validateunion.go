package wire

import "slices"

// branch returns the first branch that matches, or -1 if none does or if it
// had to be the only one and is not.
func (c *validator) branch(branches []Ref, n int, exactlyOne bool) int {
	passes := func(ref Ref) bool { return c.test(ref, n) }
	first := slices.IndexFunc(branches, passes)
	if exactlyOne && first >= 0 && slices.ContainsFunc(branches[first+1:], passes) {
		return -1
	}
	return first
}

// noBranch explains a failed union. If the value's type and discriminator leave
// one candidate, it explains that branch. If they leave none, it reports the discriminator.
func (c *validator) noBranch(branches []Ref, n int, p problem) bool {
	if !c.explaining {
		return false
	}
	var candidates []Ref
	var mismatches []failure
	for _, ref := range branches {
		switch mismatch := c.mismatch(ref, n, 4); mismatch.rule {
		case "":
			candidates = append(candidates, ref)
		case "type":
		default:
			mismatches = append(mismatches, mismatch)
		}
	}
	if len(candidates) == 1 && !c.valid(candidates[0], n) {
		return false
	}
	if candidates == nil && len(slices.Compact(mismatches)) == 1 {
		return c.record(mismatches[0])
	}
	return c.fail(n, p)
}

// mismatch returns what quickly rules out a branch: the value's type, or a member
// that has one allowed value in the branch or in its allOf, down to some levels.
func (c *validator) mismatch(ref Ref, n, levels int) failure {
	r, kind := &c.rules[ref], kindByFirstByte[c.at(n)[0]]
	if r.Never || r.Kinds != 0 && r.Kinds&kind == 0 {
		return failure{problem: problem{rule: "type"}}
	}
	for _, p := range r.Properties {
		if kind != Object || len(c.rules[p.Rule].Enum) != 1 {
			continue
		}
		if tag := c.member(n, p.Name); tag != 0 && !c.test(p.Rule, tag) {
			return failure{token: tag, problem: problem{"enum", "must be the value of one of the alternatives"}}
		} else if tag == 0 && slices.Contains(r.Required, p.Name) {
			return missingMember(n, p.Name)
		}
	}
	for i := 0; i < len(r.AllOf) && levels > 0; i++ {
		if mismatch := c.mismatch(r.AllOf[i], n, levels-1); mismatch.rule != "" {
			return mismatch
		}
	}
	return failure{}
}
