package refdoc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// typeOf names the JSON types and the format of a value to which all parts apply.
func typeOf(parts []*schema.Node) string {
	kinds, format := kindsOf(parts, 3), ""
	for _, n := range parts {
		format = cmp.Or(format, n.FormatName)
	}
	switch kinds {
	case 0:
		return "none allowed"
	case wire.Any:
		return "any"
	}
	names := (kinds &^ wire.Null).Names()
	if format != "" && len(names) > 0 {
		names[len(names)-1] += " (" + text(format) + ")"
	}
	return strings.Join(append(names, (kinds&wire.Null).Names()...), " or ")
}

// kindsOf looks through unions that nest no deeper than depth.
func kindsOf(parts []*schema.Node, depth int) wire.Kind {
	kinds := wire.Any
	for _, n := range parts {
		if kinds &= n.Kinds; n.Never {
			return 0
		}
		var listed wire.Kind
		for _, value := range n.Enum {
			listed |= wire.KindOf(string(value))
		}
		if listed&wire.Fraction != 0 {
			listed |= wire.Integer
		}
		kinds &= cmp.Or(listed, wire.Any)
		for _, union := range [][]*schema.Node{n.OneOf, n.AnyOf} {
			var allowed wire.Kind
			for i := 0; i < len(union) && depth > 0; i++ {
				allowed |= kindsOf(union[i].Conjuncts(), depth-1)
			}
			kinds &= cmp.Or(allowed, wire.Any)
		}
	}
	return kinds
}

// meaning describes a value to which all parts apply.
func meaning(parts []*schema.Node) string {
	about := annotations(parts)
	description := text(cmp.Or(about.Description, about.Title))
	if description != "" && !strings.ContainsAny(description[len(description)-1:], ".!?:") {
		description += "."
	}
	all := append([]string{deprecation(about), description}, rules(parts)...)
	if about.Default != nil {
		all = append(all, "The default is "+code(string(about.Default))+".")
	}
	if about.Tenant {
		all = append(all, "Asserts the tenant.")
	}
	return sentences(all...)
}

func deprecation(about schema.Annotations) string {
	if about.Deprecated {
		return "**Deprecated.**"
	}
	return ""
}

// rules states the constraints on a value itself, one sentence each.
func rules(parts []*schema.Node) (all []string) {
	say := func(applies bool, format string, args ...any) {
		if applies {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	for _, n := range parts {
		say(len(n.Enum) == 1 && !n.OpenEnum, "Always %s.", codes(n.Enum))
		say(len(n.Enum) > 1 && !n.OpenEnum, "One of %s.", codes(n.Enum))
		say(n.Enum != nil && n.OpenEnum, "One of %s, or a value that is added later.", codes(n.Enum))
		all = append(all, bounds(n.Minimum, n.Maximum, ""))
		say(n.ExclusiveMinimum != "", "Above %s.", n.ExclusiveMinimum)
		say(n.ExclusiveMaximum != "", "Below %s.", n.ExclusiveMaximum)
		say(n.MultipleOf != "", "A multiple of %s.", n.MultipleOf)
		all = append(all, size(n.MinLength, n.MaxLength, "character"), size(n.MinItems, n.MaxItems, "item"), size(n.MinProperties, n.MaxProperties, "member"))
		if n.Pattern != nil {
			say(true, "Matches %s.", code(n.Pattern.Source))
		}
		say(n.UniqueItems, "No two items are equal.")
		say(n.AdditionalProperties != nil && n.AdditionalProperties.Never, "Has no other members.")
		say(n.DependentRequired != nil || n.DependentSchemas != nil ||
			cmp.Or(n.Not, n.If, n.Contains, n.PropertyNames, n.UnevaluatedItems, n.UnevaluatedProperties) != nil, "The schema has further rules.")
	}
	return slices.DeleteFunc(distinct(all), func(s string) bool { return s == "" })
}

func size(least int, most *int, noun string) string {
	var low, high json.Number
	if least > 0 {
		low = json.Number(fmt.Sprint(least))
	}
	if most != nil {
		high = json.Number(fmt.Sprint(*most))
	}
	if cmp.Or(high, low) != "1" {
		noun += "s"
	}
	return bounds(low, high, " "+noun)
}

func bounds(low, high json.Number, unit string) string {
	switch {
	case low == "" && high == "":
		return ""
	case high == "":
		return fmt.Sprintf("At least %s%s.", low, unit)
	case low == "":
		return fmt.Sprintf("At most %s%s.", high, unit)
	case low == high:
		return fmt.Sprintf("Exactly %s%s.", low, unit)
	default:
		return fmt.Sprintf("From %s to %s%s.", low, high, unit)
	}
}
