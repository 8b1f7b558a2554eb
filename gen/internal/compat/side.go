package compat

import (
	"math"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
)

// side is the payload or the envelope of one revision.
type side struct {
	schemas model.Place
	written func(*solver.Reading) solver.Term
	// superset, if set, includes all that is written and is cheaper to reason about.
	superset func(*solver.Reading) solver.Term
	// validate gives the verdict of a validator that does not depend on the
	// solver, so that it can confirm a witness.
	validate func(*jsonvalue.Value) (valid, decided bool)
}

// payloadOf returns the payload of m. Later is as in [solver.Reading.Payloads].
func payloadOf(m, later *model.Model) side {
	return side{
		schemas:  m.Schemas,
		written:  func(r *solver.Reading) solver.Term { return r.Payloads(m, later) },
		superset: func(r *solver.Reading) solver.Term { return r.PayloadsAsRaw(m, later) },
		validate: func(v *jsonvalue.Value) (valid, decided bool) {
			return m.Table.Rules.Accepts(m.PayloadRule, string(v.JSON())), true
		},
	}
}

func envelopeOf(m, other *model.Model) side {
	return side{
		schemas: model.At(m.Envelope.Schemas.Always...),
		written: func(r *solver.Reading) solver.Term { return r.Envelopes(m, other) },
		validate: func(v *jsonvalue.Value) (valid, decided bool) {
			return m.Table.Rules.Accepts(m.Envelope.Rule, string(v.JSON())), true
		},
	}
}

// maxEffort is how much work the reference validator is asked to do. It caches
// nothing, so a diamond of references costs it exponential time.
const maxEffort = 4_000_000

func literalSide(doc *schema.Document) (side, error) {
	validator, err := doc.Reference(false)
	return side{
		schemas: model.Roots(doc),
		written: func(r *solver.Reading) solver.Term { return r.Term(doc.Root) },
		validate: func(v *jsonvalue.Value) (valid, decided bool) {
			if effort(v, doc.Root) > maxEffort {
				return false, false
			}
			return validator.Validate(v.JSON()) == nil, true
		},
	}, err
}

// effort returns how often, at most, a validator that caches nothing applies a
// schema when it checks v against root.
func effort(v *jsonvalue.Value, root *schema.Node) int {
	type application struct {
		node  *schema.Node
		value *jsonvalue.Value
	}
	efforts := map[application]int{}
	var apply func(v *jsonvalue.Value, nodes ...*schema.Node) int
	apply = func(v *jsonvalue.Value, nodes ...*schema.Node) (total int) {
		for _, n := range nodes {
			count, ok := efforts[application{n, v}]
			if n != nil && !ok {
				count = 1 + apply(v, slices.Concat(n.AllOf, n.AnyOf, n.OneOf, []*schema.Node{n.Ref, n.Not, n.If, n.Then, n.Else})...)
				for _, d := range n.DependentSchemas {
					count += apply(v, d.Schema)
				}
				for _, m := range v.Members {
					count += apply(m.Value, append(model.MemberSchemas(n, m.Name), n.UnevaluatedProperties)...)
				}
				for i, item := range v.Items {
					count += apply(item, model.ItemSchema(n, i), n.Contains, n.UnevaluatedItems)
				}
				efforts[application{n, v}] = count
			}
			total = min(total+count, math.MaxInt32)
		}
		return total
	}
	return apply(v, root)
}
