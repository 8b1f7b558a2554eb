package model_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

type vertex struct{ parts []*vertex }

func (v *vertex) Parts() []*vertex { return v.parts }

func TestRecursiveTypesAreThoseThatReachThemselves(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		graph := make([]*vertex, 8)
		for i := range graph {
			graph[i] = new(vertex)
		}
		for range random.IntN(14) {
			from := graph[random.IntN(len(graph))]
			from.parts = append(from.parts, graph[random.IntN(len(graph))])
		}
		recursive := model.Recursive(graph)
		for _, v := range graph {
			leadsBack := func(part *vertex) bool { return slices.Contains(model.Reachable(part), v) }
			require.Equal(t, slices.ContainsFunc(v.parts, leadsBack), recursive[v])
		}
	}
}
