package example

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/wire"
)

// target is a rule that a part of a valid event satisfies.
type target struct {
	instance.Rule
	path  instance.Path
	rules []instance.Rule // all those of the part, this one included
}

// EachInvalid returns the typical event once for each of its rules that can be
// broken alone, with that rule broken.
func (m *Maker) EachInvalid() ([][]byte, error) {
	m.varied = false
	event, _, err := m.event()
	if err != nil {
		return nil, err
	}
	var events [][]byte
	seen := map[string]bool{}
	for _, t := range m.targets(event) {
		if text, fault := m.spoil(event, t); text != nil && !seen[fault] {
			seen[fault], events = true, append(events, text)
		}
	}
	return events, nil
}

// Invalid returns another event that breaks one rule. The rules take turns.
func (m *Maker) Invalid() ([]byte, error) {
	m.varied = true
	event, _, err := m.event()
	if err != nil {
		return nil, err
	}
	targets := m.targets(event)
	m.rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	slices.SortStableFunc(targets, func(a, b target) int { return m.broken[a.Clause] - m.broken[b.Clause] })
	for _, t := range targets {
		m.broken[t.Clause]++
		if text, _ := m.spoil(event, t); text != nil {
			return text, nil
		}
	}
	return nil, fmt.Errorf("%s has no rule that can be broken alone", m.spec.Type)
}

func (m *Maker) targets(event *instance.Value) (targets []target) {
	var visit func(v *instance.Value, variant instance.Variant, path instance.Path)
	visit = func(v *instance.Value, variant instance.Variant, path instance.Path) {
		rules := m.reader.OwnRules(variant)
		for _, rule := range rules {
			if !delegates(rule.Clause) {
				targets = append(targets, target{rule, path, rules})
			}
		}
		for i, part := range v.Items {
			place := variant.Part(v, i)
			if v == event && v.Names[i] == "data" {
				place = m.payload
			}
			visit(part, m.reader.VariantOf(place, part), append(slices.Clip(path), i))
		}
	}
	visit(event, m.envelope.variant, nil)
	return targets
}

// delegates reports whether a clause only passes parts of a value on to other schemas.
func delegates(c instance.Clause) bool {
	switch c.Keyword {
	case "additionalProperties":
		return !c.Node.AdditionalProperties.Never
	case "items":
		return !c.Node.Items.Never
	}
	return c.Keyword == "properties" || c.Keyword == "patternProperties" || c.Keyword == "prefixItems"
}

// spoil breaks a rule, and returns the event with its fault if the rules of the
// generated code find just one.
func (m *Maker) spoil(event *instance.Value, t target) (text []byte, fault string) {
	goal := []instance.Term{t.Term.Not()}
	for _, other := range t.rules {
		if other.Keyword != t.Keyword || other.Name != t.Name {
			goal = append(goal, other.Term)
		}
	}
	if len(t.path) == 1 {
		goal = append(goal, m.reader.Kind(wire.Null).Not()) // a null attribute is an absent one
	}
	part, _ := t.path.Follow(event)
	if part, _ = m.reader.Near(part, goal...); part == nil {
		return nil, ""
	}
	text = t.path.Replace(event, part).JSON()
	refusal, ok := errors.AsType[*eventcontract.Error](m.check(text))
	if !ok || len(refusal.Violations) != 1 || errors.Is(refusal, eventcontract.ErrUnknownType) {
		return nil, ""
	}
	return text, refusal.Error()
}
