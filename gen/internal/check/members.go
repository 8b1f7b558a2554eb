package check

import (
	"maps"
	"path"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// unprovenMembers warns of members that the latest baseline lacks and that no
// example holds. A producer outside the catalog may already send such a member
// in another shape, and then declaring it refuses real events.
func unprovenMembers(v *catalog.Version, baselines []baseline) ([]finding.Finding, error) {
	revisions := []*catalog.Revision{&v.Revision}
	for _, old := range baselines {
		revisions = append(revisions, old.Revision)
	}
	var events, payloads []*schema.Value
	for _, r := range revisions {
		files, err := r.Examples()
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if f, err := schema.ReadFile(file); err == nil && f.Root.Get("data") != nil { // a broken one has its own finding
				events, payloads = append(events, f.Root), append(payloads, f.Root.Get("data"))
			}
		}
	}
	latest := revisions[len(revisions)-1]
	s := survey{added: map[*schema.Node]string{}, shown: map[*schema.Node]bool{}, done: map[*schema.Node]bool{}}
	s.visit(roots(v.Payload), roots(latest.Payload), payloads)
	s.visit(roots(v.Profiles...), roots(latest.Profiles...), events)
	var findings []finding.Finding
	for n, name := range s.added {
		if !s.shown[n] {
			findings = append(findings, finding.Warn(n.Pos, ruleMemberUnproven, "the new member %q is in no example; if the producer already sends it in another shape, real events will be refused: add a captured event to %s",
				name, path.Join(v.Dir, catalog.ExamplesDir)))
		}
	}
	return findings, nil
}

func roots(documents ...*schema.Document) []*schema.Node {
	nodes := make([]*schema.Node, len(documents))
	for i, d := range documents {
		nodes[i] = d.Root
	}
	return nodes
}

// survey walks a new schema, an old one and examples side by side.
type survey struct {
	added map[*schema.Node]string // the schemas of new members, with their names
	shown map[*schema.Node]bool   // those of members that an example holds
	done  map[*schema.Node]bool   // visited with no value, which ends recursion
}

func (s survey) visit(now, before []*schema.Node, values []*schema.Value) {
	now, before = schema.Branches(now...), schema.Branches(before...)
	if len(values) == 0 {
		now = slices.DeleteFunc(now, func(n *schema.Node) bool { return s.done[n] })
		for _, n := range now {
			s.done[n] = true
		}
	}
	if len(now) == 0 {
		return
	}
	declared, was := members(now), members(before)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		var held []*schema.Value
		for _, value := range values {
			if member := value.Get(name); member != nil {
				held = append(held, member)
			}
		}
		for _, n := range declared[name] {
			s.shown[n] = s.shown[n] || len(held) > 0
		}
		if was[name] == nil {
			s.added[declared[name][0]] = name
		}
		if was[name] != nil || len(held) > 0 {
			s.visit(declared[name], was[name], held)
		}
	}
	var rest []*schema.Value // the items of arrays and the entries of maps
	for _, value := range values {
		rest = append(rest, value.Items...)
		for _, m := range value.Members {
			if declared[m.Name] == nil {
				rest = append(rest, m.Value)
			}
		}
	}
	s.visit(elements(now), elements(before), rest)
}

func members(nodes []*schema.Node) map[string][]*schema.Node {
	byName := map[string][]*schema.Node{}
	for _, n := range nodes {
		for _, p := range n.Properties {
			byName[p.Name] = append(byName[p.Name], p.Schema)
		}
	}
	return byName
}

func elements(nodes []*schema.Node) []*schema.Node {
	var all []*schema.Node
	for _, n := range nodes {
		all = append(append(all, n.Items, n.AdditionalProperties), n.PrefixItems...)
		for _, p := range n.PatternProperties {
			all = append(all, p.Schema)
		}
	}
	return all
}
