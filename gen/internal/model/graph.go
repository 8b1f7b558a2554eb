package model

import (
	"math"
	"slices"
)

// composite is a type that is made of others, here or in a target language.
type composite[T any] interface {
	comparable
	Parts() []T
}

// Reachable returns root and the types that it is made of, nearest first.
func Reachable[T composite[T]](root T) []T {
	types, seen := []T{root}, map[T]bool{root: true}
	for i := 0; i < len(types); i++ {
		for _, t := range types[i].Parts() {
			if !seen[t] {
				types, seen[t] = append(types, t), true
			}
		}
	}
	return types
}

// Containing returns those of types that match, or have a part that does at any depth.
func Containing[T composite[T]](types []T, match func(T) bool) map[T]bool {
	containers, found := map[T][]T{}, map[T]bool{}
	for _, t := range types {
		for _, part := range t.Parts() {
			containers[part] = append(containers[part], t)
		}
	}
	for queue := slices.DeleteFunc(slices.Clone(types), func(t T) bool { return !match(t) }); len(queue) > 0; queue = queue[1:] {
		if t := queue[0]; !found[t] {
			found[t], queue = true, append(queue, containers[t]...)
		}
	}
	return found
}

// Recursive returns those of types that are a part of themselves at some depth.
// It uses Tarjan's algorithm for strongly connected components.
func Recursive[T composite[T]](types []T) map[T]bool {
	var open []T // the visited types whose component is not complete
	positions, found := map[T]int{}, map[T]bool{}
	// visit returns the lowest position in open that t leads to.
	var visit func(t T) int
	visit = func(t T) int {
		if position, seen := positions[t]; seen {
			return position
		}
		position, lowest := len(open), math.MaxInt
		positions[t], open = position, append(open, t)
		for _, part := range t.Parts() {
			lowest = min(lowest, visit(part))
		}
		if lowest <= position {
			found[t] = true
		}
		if lowest < position {
			return lowest
		}
		for _, member := range open[position:] {
			positions[member] = math.MaxInt
		}
		open = open[:position]
		return math.MaxInt
	}
	for _, t := range types {
		visit(t)
	}
	return found
}
