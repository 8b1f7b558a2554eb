package compat

import (
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// maxPairs limits how many pairs of places are compared.
const maxPairs = 200_000

// pair is one position in the values of both revisions.
type pair struct {
	before, after instance.Place
	pointer       string // with * for any index or name
	partial       bool   // the places hold only what is said under some condition
}

type pairKey struct {
	before, after string
	partial       bool
}

// aligner visits every position that both revisions describe, once for each
// pair of places, so that references and recursion make no difference.
type aligner struct {
	*comparison
	queue []pair
	seen  map[pairKey]bool
}

func (c *comparison) compareMeanings() {
	a := aligner{comparison: c, seen: map[pairKey]bool{}}
	before, after := instance.Roots(c.before...), instance.Roots(c.after...)
	a.add(pair{}, "", before, after)
	for _, name := range c.implied {
		a.add(pair{}, "/"+name, attribute(before, name), attribute(after, name))
	}
	for ; len(a.queue) > 0; a.queue = a.queue[1:] {
		if a.visit(a.queue[0]); len(a.seen) > maxPairs || a.writer.Weary() {
			for _, answer := range []*Answer{&c.report.Forward, &c.report.Replay} {
				if answer.Verdict == Compatible {
					answer.Verdict = Undecided
				}
			}
			c.report.Findings = append(c.report.Findings, finding.New(c.start(), ruleUndecided,
				"the revisions are too far apart to compare what they mean; make the edit in smaller steps, or %s", nextMajor))
			return
		}
	}
}

// attribute returns the place of a core attribute, whether or not the profiles declare it.
func attribute(profiles instance.Place, name string) instance.Place {
	if declaration(profiles.Whole(), name) == nil {
		return instance.At(instance.CloudEvents().Property(name))
	}
	return profiles.Whole().Member(name)
}

// add queues the pair that is one step from another, unless the old revision says nothing there.
func (a *aligner) add(from pair, step string, before, after instance.Place) {
	before, after = before.Direct(), after.Direct()
	key := pairKey{a.writer.Key(before), a.writer.Key(after), from.partial}
	if key.before != "" && !a.seen[key] {
		a.seen[key], a.queue = true, append(a.queue, pair{before, after, from.pointer + step, from.partial})
	}
}

func (a *aligner) visit(p pair) {
	olds, news := a.writer.Variants(p.before), a.writer.Variants(p.after)
	var successors []successor
	if len(olds) > 1 || len(news) > 1 {
		successors = a.successors(news)
	}
	var kept, inherited []instance.Variant
	for i, old := range olds {
		if a.writer.Weary() {
			break
		}
		heirs := news
		if successors != nil {
			heirs = a.heirs(old, i, successors)
		}
		if len(heirs) == 0 || a.kinds(old.Place) == 0 {
			continue
		}
		kept, inherited = append(kept, old), append(inherited, heirs...)
		if !p.partial {
			a.findRemovals(p, old, heirs)
		}
		for _, heir := range heirs {
			a.descend(p, old, heir)
		}
	}
	for _, m := range meanings {
		a.compareMeaning(p, m, kept, inherited)
	}
}

func (a *aligner) descend(p pair, old, heir instance.Variant) {
	kinds := a.kinds(old.Place) & a.kinds(heir.Place)
	if kinds&wire.Number != 0 {
		a.compareMeaning(p, unit, []instance.Variant{old}, []instance.Variant{heir})
		a.compareRanges(p, old, heir)
	}
	if kinds&wire.Object != 0 {
		a.addMembers(p, old, heir)
	}
	if kinds&wire.Array != 0 {
		prefix := max(old.Prefix(), heir.Prefix())
		for i := range prefix {
			a.add(p, "/"+strconv.Itoa(i), old.Item(i), heir.Item(i))
		}
		a.add(p, "/*", old.Item(prefix), heir.Item(prefix))
	}
	a.addConditions(p, old, heir)
}

func (a *aligner) kinds(p instance.Place) wire.Kind { return a.writer.Kinds(a.writer.Term(p.Sure...)) }

func (a *aligner) addMembers(p pair, old, heir instance.Variant) {
	olds, news := a.writer.Entries(old), a.writer.Entries(heir)
	for _, name := range slices.Concat(old.Names(), heir.Names()) {
		// A member that is gone has been reported, and one that is new has no past but in a map.
		if after := heir.Member(name); len(after.Nodes()) > 0 && (len(olds) > 0 || declaration(old, name) != nil) {
			a.add(p, wire.PointerTo(name), old.Member(name), after)
		}
	}
	for _, before := range olds {
		var after instance.Place
		for _, e := range news {
			if e.Names == before.Names || e.Pattern == nil && before.Pattern == nil {
				after.Sure = append(after.Sure, e.Schema)
			}
		}
		if after.Sure != nil {
			a.add(p, "/*", instance.At(before.Schema), after)
			continue
		}
		for _, e := range news {
			if _, outcome := a.writer.Find(a.writer.Kind(wire.String), e.Names, before.Names); outcome != instance.Empty {
				a.add(p, "/*", instance.At(before.Schema), instance.At(e.Schema))
			}
		}
	}
}

// consequence is a schema that applies to the values of a term.
type consequence struct {
	when   instance.Term
	schema *schema.Node
}

func (a *aligner) consequences(v instance.Variant) (all []consequence) {
	for _, n := range v.Nodes() {
		if n.If != nil {
			all = append(all, consequence{a.writer.Term(n.If), n.Then}, consequence{a.writer.Term(n.If).Not(), n.Else})
		}
		for _, d := range n.DependentSchemas {
			all = append(all, consequence{a.writer.Required(d.Name), d.Schema})
		}
	}
	return slices.DeleteFunc(all, func(c consequence) bool { return c.schema == nil })
}

// addConditions pairs what both revisions say under the same condition, and
// under conditions that were edited and have a value in common.
func (a *aligner) addConditions(p pair, old, heir instance.Variant) {
	p.partial = true
	olds, news := a.consequences(old), a.consequences(heir)
	edited := func(c consequence, others []consequence) bool {
		return !slices.ContainsFunc(others, func(other consequence) bool { return other.when == c.when })
	}
	for _, before := range olds {
		gone := edited(before, news)
		for _, after := range news {
			paired := before.when == after.when
			if gone && edited(after, olds) {
				_, outcome := a.writer.Find(a.writer.Term(old.Sure...), before.when, after.when)
				paired = outcome != instance.Empty
			}
			if paired {
				a.add(p, "", instance.At(before.schema), instance.At(after.schema))
			}
		}
	}
}
