package solver

import "slices"

// stepsPerMerge is the charge for classifying one term once.
const stepsPerMerge = 40

// mergeCycles makes recursive terms of the same structure equal, which
// interning alone cannot do. It starts with all of them in one class, and
// splits classes until the members of each agree on their arguments' classes.
func (s *Solver) mergeCycles() {
	var cyclic []Term
	class := make([]Term, len(s.formulas)) // the first formula of its class
	for i, f := range s.formulas {
		class[i] = Term(i) << 1
		if f.cyclic && !f.aliased {
			cyclic = append(cyclic, Term(i)<<1)
			class[i] = cyclic[0]
		}
	}
	for classes := 0; ; {
		s.spent += stepsPerMerge * len(cyclic)
		first := make(map[signature]Term, classes)
		next := slices.Clone(class)
		for _, t := range cyclic {
			f := s.formula(t)
			args := make([]Term, len(f.args))
			for i, arg := range f.args {
				arg = s.follow(arg)
				args[i] = class[arg>>1] ^ arg&1
			}
			if f.op == opAnd {
				slices.Sort(args)
				args = slices.Compact(args)
			}
			key := signatureOf(f.head, args)
			if _, ok := first[key]; !ok {
				first[key] = t
			}
			next[t>>1] = first[key]
		}
		if class = next; len(first) == classes {
			break
		}
		classes = len(first)
	}
	for _, t := range cyclic {
		if class[t>>1] != t {
			s.formula(t).aliased, s.formula(t).target = true, class[t>>1]
		}
	}
}
