package example

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/wire"
)

// target is a rule that a part of a valid event satisfies.
type target struct {
	solver.Rule
	path  path
	rules []solver.Rule // all those of the part, this one included
}

// EachInvalid returns the typical event once for each of its rules that can be
// broken alone, with that rule broken.
func (g *Generator) EachInvalid() ([][]byte, error) {
	g.varied = false
	event, _, err := g.event()
	if err != nil {
		return nil, err
	}
	var events [][]byte
	seen := map[string]bool{}
	for _, t := range g.targets(event) {
		if text, fault := g.breakRule(event, t); text != nil && !seen[fault] {
			seen[fault], events = true, append(events, text)
		}
	}
	return events, nil
}

// Invalid returns another event that breaks one rule. The rules take turns.
func (g *Generator) Invalid() ([]byte, error) {
	g.varied = true
	event, _, err := g.event()
	if err != nil {
		return nil, err
	}
	targets := g.targets(event)
	g.rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	slices.SortStableFunc(targets, func(a, b target) int { return g.timesBroken[a.Clause] - g.timesBroken[b.Clause] })
	for _, t := range targets {
		g.timesBroken[t.Clause]++
		if text, _ := g.breakRule(event, t); text != nil {
			return text, nil
		}
	}
	return nil, fmt.Errorf("%s has no rule that can be broken alone", g.spec.Type)
}

func (g *Generator) targets(event *jsonvalue.Value) (targets []target) {
	var visit func(v *jsonvalue.Value, alternative model.Place, at path)
	visit = func(v *jsonvalue.Value, alternative model.Place, at path) {
		rules := g.reader.OwnRules(alternative)
		for _, rule := range rules {
			if !delegates(rule.Clause) {
				targets = append(targets, target{rule, at, rules})
			}
		}
		for i := range v.Len() {
			place := solver.PlaceOfChild(alternative, v, i)
			if v == event && v.Members[i].Name == "data" {
				place = g.model.Schemas
			}
			chosen, _ := g.reader.AlternativeOf(place, v.Child(i))
			visit(v.Child(i), chosen, append(slices.Clip(at), i))
		}
	}
	visit(event, g.envelope.alternative, nil)
	return targets
}

// delegates reports whether a clause only passes parts of a value on to other schemas.
func delegates(c solver.Clause) bool {
	switch c.Keyword {
	case "additionalProperties":
		return !c.Node.AdditionalProperties.Never
	case "items":
		return !c.Node.Items.Never
	}
	return c.Keyword == "properties" || c.Keyword == "patternProperties" || c.Keyword == "prefixItems"
}

// breakRule breaks a rule, and returns the event with its fault if the rules of the
// generated code find just one.
func (g *Generator) breakRule(event *jsonvalue.Value, t target) (text []byte, fault string) {
	goal := []solver.Term{t.Term.Not()}
	for _, other := range t.rules {
		if other.Keyword != t.Keyword || other.Name != t.Name {
			goal = append(goal, other.Term)
		}
	}
	if len(t.path) == 1 {
		goal = append(goal, g.reader.Kind(wire.Null).Not()) // a null attribute is an absent one
	}
	part := t.path.follow(event)
	if part, _ = g.reader.Near(part, goal...); part == nil {
		return nil, ""
	}
	text = t.path.replace(event, part).JSON()
	refusal, ok := errors.AsType[*eventcontract.Error](g.check(text))
	if !ok || len(refusal.Violations) != 1 || errors.Is(refusal, eventcontract.ErrUnknownType) {
		return nil, ""
	}
	return text, refusal.Error()
}
