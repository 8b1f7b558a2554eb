package model

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

const (
	// maxProduct is how far the unions at one place are multiplied with each other.
	maxProduct = 64
	// maxNested is how many alternatives unions within unions are flattened into.
	maxNested = 1024
)

// Alternatives returns a whole place for each way to choose one branch of each
// union. Where there would be too many ways, the branches of the remaining unions
// stay conditional.
func (p Place) Alternatives() []Place {
	e := expansion{conditional: p.Conditional, counts: map[*schema.Node]int{}}
	var start conjunction
	start.add(p.Always...)
	e.expand(start, slices.Repeat([]int{1}, len(start.unions)), nil)
	return e.places
}

type expansion struct {
	conditional []*schema.Node
	counts      map[*schema.Node]int
	places      []Place
}

// expand splits the first union of s. For each union, ways says into how many
// alternatives those around it have already been split.
func (e *expansion) expand(s conjunction, ways []int, unsplit []union) {
	if len(s.unions) == 0 {
		s.unions = unsplit
		e.places = append(e.places, s.place(e.conditional))
		return
	}
	u, outer := s.unions[0], ways[0]
	s.unions, ways = s.unions[1:], slices.Clone(ways[1:])
	branches, total := u.branches(), e.total(u)
	inner := outer
	switch {
	case outer == 1 && total <= maxNested, outer*total <= maxProduct:
	case outer == 1 || outer*len(branches) <= maxProduct:
		inner, total = outer*len(branches), max(len(branches), min(total, maxProduct))
	default:
		e.expand(s, ways, append(slices.Clip(unsplit), u))
		return
	}
	for i := range ways {
		ways[i] = min(ways[i]*total, maxNested)
	}
	for _, branch := range branches {
		chosen := s
		chosen.add(branch)
		e.expand(chosen, slices.Concat(ways, slices.Repeat([]int{inner}, len(chosen.unions)-len(ways))), unsplit)
	}
}

// total returns how many alternatives a union has once it is flattened, or more than maxNested.
func (e *expansion) total(u union) (sum int) {
	for _, branch := range u.branches() {
		if e.counts[branch] == 0 {
			product := 1
			for _, n := range branch.Conjuncts() {
				for _, nested := range unionsOf(n) {
					product = min(product*e.total(nested), maxNested+1)
				}
			}
			e.counts[branch] = product
		}
		sum = min(sum+e.counts[branch], maxNested+1)
	}
	return sum
}
