package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// keywordOrder is how people write a schema. The keywords not listed go where "" stands.
var keywordOrder = []string{"$schema", "$ref", "$comment", "title", "description", "type", "", "required", "properties", "items", "$defs"}

// layOut prints a drafted schema for someone to edit. With isSchema, v's members are keywords and get their usual order.
func layOut(v *schema.Value, isSchema bool, indent string) string {
	rank := func(m schema.Member) int {
		if i := slices.Index(keywordOrder, m.Name); i >= 0 {
			return i
		}
		return slices.Index(keywordOrder, "")
	}
	members := slices.Clone(v.Members)
	if isSchema {
		slices.SortStableFunc(members, func(a, b schema.Member) int { return rank(a) - rank(b) })
	}
	var parts []string
	inner := indent + "  "
	for _, m := range members {
		holdsNames := isSchema && (m.Name == "properties" || m.Name == "$defs")
		parts = append(parts, fmt.Sprintf("%s: %s", schema.Quote(m.Name), layOut(m.Value, !holdsNames, inner)))
	}
	for _, item := range v.Items {
		parts = append(parts, layOut(item, true, inner))
	}
	if text, ok := v.Text(); ok {
		return string(schema.Quote(text)) // with no escapes for HTML
	}
	if len(parts) == 0 {
		return v.Raw
	}
	opening, closing := v.Raw[:1], v.Raw[len(v.Raw)-1:]
	if line := opening + strings.Join(parts, ", ") + closing; len(line) <= 60 && !strings.Contains(line, "\n") {
		return line
	}
	return opening + "\n" + inner + strings.Join(parts, ",\n"+inner) + "\n" + indent + closing
}
