package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// explain makes a finding of a witness, placed in the new revision.
func (d direction) explain(witness *instance.Value, fault instance.Fault) finding.Finding {
	rule, pos := ruleReplay, fault.Node.At(fault.Keyword)
	format := "old writers could write %s, which new readers refuse: %s; %s"
	if d.forward {
		rule, pos = ruleForward, d.writerPos(witness, fault)
		format = "new writers can write %s, which old readers refuse: %s; %s"
	}
	part, pointer := fault.Path.Follow(witness)
	text := witness.JSON()
	shown := string(text)
	if len(shown) > maxShown && pointer != "" {
		shown = shorten(string(part.JSON())) + " at " + pointer
	}
	f := finding.New(pos, rule, format, shorten(shown), reason(pointer, fault.Clause), d.wayOut(fault.Keyword))
	f.Witness = text
	return f
}

// maxShown is the length of the longest value that a message holds in full.
const maxShown = 160

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 2*maxShown {
		return string(runes[:maxShown]) + "…"
	}
	return text
}

func describe(pointer string) string { return cmp.Or(pointer, "the root") }

func reason(pointer string, c instance.Clause) string {
	switch c.Keyword {
	case "required":
		return pointer + wire.PointerTo(c.Name) + " is missing"
	case "false", "properties", "patternProperties", "additionalProperties", "prefixItems", "items":
		return describe(pointer) + " is not allowed"
	}
	return fmt.Sprintf("%s breaks %s", describe(pointer), strconv.Quote(c.Keyword))
}

func (d direction) wayOut(keyword string) string {
	switch {
	case keyword == "required" && d.forward:
		return "keep it required, or " + nextMajor
	case keyword == "required":
		return "leave it optional, or " + nextMajor
	case keyword == "enum" && d.forward && d.policy:
		return nextMajor + ", where x-open-enum will let the enum grow"
	case (keyword == "additionalProperties" || keyword == "unevaluatedProperties") && d.forward:
		return "a closed object cannot gain members, so " + nextMajor + " and leave the object open there"
	}
	return "undo the change, or " + nextMajor
}

// writerPos finds where the writer's schemas allow what a fault is about.
func (d direction) writerPos(v *instance.Value, fault instance.Fault) schema.Pos {
	pos, place := d.start(), instance.Roots(d.writers...)
	for depth := 0; len(place.Nodes()) > 0; depth++ {
		variant := d.writer.VariantOf(place, v)
		if depth == len(fault.Path) {
			return d.keywordPos(fault.Keyword, variant)
		}
		i := fault.Path[depth]
		pos, place, v = place.Nodes()[0].Pos, variant.Part(v, i), v.Items[i]
	}
	return pos
}

// keywordPos returns where the variants first state a keyword, or else where they start.
func (c *comparison) keywordPos(keyword string, variants ...instance.Variant) schema.Pos {
	var nodes []*schema.Node
	for _, v := range variants {
		nodes = append(nodes, v.Nodes()...)
	}
	nodes = slices.DeleteFunc(nodes, func(n *schema.Node) bool { return c.implied != nil && n.Pos.File == instance.CloudEvents().Pos.File })
	for _, n := range nodes {
		if pos, ok := n.Keywords[keyword]; ok {
			return pos
		}
	}
	if len(nodes) == 0 {
		return c.start()
	}
	return nodes[0].Pos
}
