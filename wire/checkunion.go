package wire

import "slices"

// branch returns the first branch that matches, or -1 if none does or if it
// had to be the only one and is not.
func (c *checker) branch(branches []Ref, n int, only bool) int {
	passes := func(ref Ref) bool { return c.test(ref, n) }
	first := slices.IndexFunc(branches, passes)
	if only && first >= 0 && slices.ContainsFunc(branches[first+1:], passes) {
		return -1
	}
	return first
}

// noBranch explains a failed union by the branch that was meant, when the
// value's type and tag leave only one, or by the tag, when it fits none.
func (c *checker) noBranch(branches []Ref, n int, p problem) bool {
	if !c.explaining {
		return false
	}
	var meant []Ref
	var objections []failure
	for _, ref := range branches {
		switch objection := c.objection(ref, n, 4); objection.rule {
		case "":
			meant = append(meant, ref)
		case "type":
		default:
			objections = append(objections, objection)
		}
	}
	if len(meant) == 1 && !c.valid(meant[0], n) {
		return false
	}
	if meant == nil && len(slices.Compact(objections)) == 1 {
		return c.note(objections[0])
	}
	return c.fail(n, p)
}

// objection returns what rules a branch out at a glance: the value's type, or
// a member for which the branch, or its allOf to some levels, has one value.
func (c *checker) objection(ref Ref, n, levels int) failure {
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
			return absence(n, p.Name)
		}
	}
	for i := 0; i < len(r.AllOf) && levels > 0; i++ {
		if objection := c.objection(r.AllOf[i], n, levels-1); objection.rule != "" {
			return objection
		}
	}
	return failure{}
}
