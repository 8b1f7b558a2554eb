package wire

import (
	"bytes"
	"hash/maphash"
	"slices"
)

func (c *validator) array(r *Rule, n int) bool {
	ok := true
	count, contained := 0, 0
	for item := n + 1; item < c.next(n); item = c.next(item) {
		if !c.explaining || int(c.tokens[item].end) >= c.validBefore {
			ok = c.child(r.item(count), item, "items") && ok
		}
		if !ok && !c.explaining {
			return false
		}
		if r.Contains != 0 && c.test(r.Contains, item) {
			contained++
		}
		count++
	}
	ok = c.expect(n, r.ItemCount.check(count, "minItems", "maxItems", "items")) && ok
	if r.Contains != 0 {
		ok = c.expect(n, r.ContainsCount.check(contained, "contains", "maxContains", "matching items")) && ok
	}
	if r.UniqueItems && count > 1 {
		ok = c.unique(n) && ok
	}
	return ok
}

func (r *Rule) item(i int) Ref {
	if i < len(r.PrefixItems) {
		return r.PrefixItems[i]
	}
	return r.Items
}

// child checks an item or a member, and reports keyword if the schema allows none there.
func (c *validator) child(ref Ref, n int, keyword string) bool {
	if c.rules[ref].Never {
		return c.fail(n, problem{keyword, "is not allowed"})
	}
	return c.valid(ref, n)
}

func (c *validator) unique(n int) bool {
	seen := map[uint64]int{} // the items, by the hash of their canonical form
	var text []byte
	for item := n + 1; item < c.next(n) && c.canHold(len(seen)); item = c.next(item) {
		// An item that has most of the tokens can have no equal. Skipping it keeps
		// nested arrays from being canonicalized once for each level.
		if 2*c.size(item) >= c.size(n) {
			continue
		}
		text = c.appendCanonical(text[:0], item)
		hash := maphash.Bytes(hashSeed, text)
		for ; seen[hash] != 0; hash++ {
			if bytes.Equal(text, c.appendCanonical(nil, seen[hash])) {
				return c.fail(n, problem{"uniqueItems", "must not hold an item twice"})
			}
		}
		seen[hash] = item
	}
	return true
}

func (c *validator) object(r *Rule, n int) bool {
	ok := true
	count, required := 0, 0
	for at := n + 1; at < c.next(n); at = c.next(at + 1) {
		name := c.stringAt(at)
		if ok = c.property(r, name, at) && ok; !ok && !c.explaining {
			return false
		}
		if containsSorted(r.Required, name) {
			required++
		}
		count++
	}
	if required < len(r.Required) {
		ok = c.missing(r, n)
	}
	for _, d := range r.Dependents {
		if c.member(n, d.Name) != 0 {
			ok = c.valid(d.Rule, n) && ok
		}
	}
	return c.expect(n, r.MemberCount.check(count, "minProperties", "maxProperties", "members")) && ok
}

// property checks the member whose name is token at.
func (c *validator) property(r *Rule, name string, at int) bool {
	if r.PropertyNames != 0 && !c.test(r.PropertyNames, at) {
		return c.fail(at+1, problem{"propertyNames", "the schema does not allow this name"})
	}
	ref := r.Property(name)
	ok, described := c.child(ref, at+1, "properties"), ref != 0
	for _, p := range r.PatternProperties {
		if c.matches(p.Pattern, name) {
			ok, described = c.child(p.Rule, at+1, "patternProperties") && ok, true
		}
	}
	return ok && (described || c.child(r.AdditionalProperties, at+1, "additionalProperties"))
}

func (c *validator) missing(r *Rule, n int) bool {
	for _, name := range r.Required {
		if c.explaining && c.member(n, name) == 0 {
			c.record(missingMember(n, name))
		}
	}
	return false
}

// unevaluated checks the items or members that no other keyword looked at. The
// value has passed all of those.
func (c *validator) unevaluated(r *Rule, n int) bool {
	ref, keyword, step := r.UnevaluatedItems, "unevaluatedItems", 0
	if c.at(n)[0] == '{' {
		ref, keyword, step = r.UnevaluatedProperties, "unevaluatedProperties", 1
	}
	applied := c.inPlace([]*Rule{r}, r, n)
	ok := true
	for i, at := 0, n+1; at < c.next(n); i, at = i+1, c.next(at+step) {
		evaluated := slices.ContainsFunc(applied, func(a *Rule) bool {
			if step == 1 {
				return a != r && a.UnevaluatedProperties != 0 || c.describes(a, c.stringAt(at))
			}
			return a != r && a.UnevaluatedItems != 0 || a.item(i) != 0 || a.ContainsEvaluates && c.test(a.Contains, at)
		})
		ok = (evaluated || c.child(ref, at+step, keyword)) && ok
	}
	return ok
}

func (c *validator) describes(r *Rule, name string) bool {
	return r.AdditionalProperties != 0 || r.Property(name) != 0 ||
		slices.ContainsFunc(r.PatternProperties, func(p PatternProperty) bool { return c.matches(p.Pattern, name) })
}

// inPlace adds the rules that r applies to the same value and that it passes.
func (c *validator) inPlace(applied []*Rule, r *Rule, n int) []*Rule {
	refs := slices.Concat(r.AllOf, r.AnyOf, r.OneOf)
	if r.If != 0 {
		refs = append(refs, r.If, c.thenOrElse(r, n))
	}
	for _, d := range r.Dependents {
		if c.at(n)[0] == '{' && c.member(n, d.Name) != 0 {
			refs = append(refs, d.Rule)
		}
	}
	for _, ref := range refs {
		if sub := &c.rules[ref]; !slices.Contains(applied, sub) && c.test(ref, n) {
			applied = c.inPlace(append(applied, sub), sub, n)
		}
	}
	return applied
}
