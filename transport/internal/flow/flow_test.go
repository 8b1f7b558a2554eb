package flow

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBackoffDoublesUpToItsMaximum(t *testing.T) {
	backoff := NewBackoff(0, 0)
	for failures, want := range map[uint32]time.Duration{0: time.Second, 1: 2 * time.Second, 5: 32 * time.Second, 6: time.Minute, 40: time.Minute, 1 << 31: time.Minute} {
		assert.LessOrEqual(t, backoff.Delay(failures), want)
		assert.GreaterOrEqual(t, backoff.Delay(failures), want*9/10)
	}
}

func TestQuotaBoundsCountAndSize(t *testing.T) {
	for size, want := range map[int]int{0: 1000, 1500: 1000, 1 << 20: 63, 100 << 20: 1} {
		quota, admitted := NewQuota(1000), 0
		for quota.TryAcquire(size) {
			admitted++
		}
		assert.Equal(t, want, admitted, "messages of %d bytes", size)
		quota.Release(size)
		assert.True(t, quota.Acquire(t.Context(), size))
	}
}
