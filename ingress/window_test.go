package ingress

import (
	"crypto/sha256"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWindowHoldsExactlyTheLastKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, capacity := range []int{1, 2, 33, 500} {
		var w window
		var last []Key
		for range 20 * capacity {
			key := Key(sha256.Sum256([]byte(strconv.Itoa(random.IntN(3 * capacity)))))
			known := slices.Contains(last, key)
			require.Equal(t, known, w.find(&key) != nil)
			if !known {
				w.add(&key, 1, capacity)
				last = append(last, key)
				last = last[max(0, len(last)-capacity):]
			}
		}
		require.Len(t, w.ring, capacity)
	}
}
