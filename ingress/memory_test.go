package ingress_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func TestMemoryInboxForgetsTheOldestAndSaysSo(t *testing.T) {
	for _, capacity := range []int{1, 3} {
		var logged strings.Builder
		inbox := &ingress.MemoryInbox{Capacity: capacity, Logger: slog.New(slog.NewTextHandler(&logged, nil))}
		c := ct.NewConsumer(t, ingress.Config{Inbox: inbox}, ct.Accept)
		for n := range 3 * capacity {
			ct.Expect(t, c, ingress.Handled, body(ct.Screening(n, n)))
			oldest := max(0, n-capacity+1)
			ct.Expect(t, c, ingress.DuplicateDelivery, body(ct.Screening(oldest, oldest)))
			assert.Equal(t, n/capacity, strings.Count(logged.String(), "forgets"))
		}
		forgotten := 2*capacity - 1
		ct.Expect(t, c, ingress.Handled, body(ct.Screening(forgotten, forgotten)))
	}
}
