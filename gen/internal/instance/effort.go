package instance

import (
	"math"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// Effort returns how often, at most, a validator that remembers nothing applies
// a schema when it checks v against the nodes.
func Effort(v *Value, nodes ...*schema.Node) int {
	type application struct {
		node  *schema.Node
		value *Value
	}
	efforts := map[application]int{}
	var apply func(v *Value, nodes ...*schema.Node) int
	apply = func(v *Value, nodes ...*schema.Node) (total int) {
		for _, n := range nodes {
			effort, ok := efforts[application{n, v}]
			if n != nil && !ok {
				effort = 1 + apply(v, slices.Concat(n.AllOf, n.AnyOf, n.OneOf, []*schema.Node{n.Ref, n.Not, n.If, n.Then, n.Else})...)
				for _, d := range n.DependentSchemas {
					effort += apply(v, d.Schema)
				}
				for i, part := range v.Items {
					if v.Kind == wire.Object {
						effort += apply(part, append(memberSchemas(n, v.Names[i]), n.UnevaluatedProperties)...)
					} else {
						effort += apply(part, itemSchema(n, i), n.Contains, n.UnevaluatedItems)
					}
				}
				efforts[application{n, v}] = effort
			}
			total = min(total+effort, math.MaxInt32)
		}
		return total
	}
	return apply(v, nodes...)
}
