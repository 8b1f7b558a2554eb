package inboxtest_test

import (
	"testing"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/ingress/inboxtest"
)

func TestMemoryInbox(t *testing.T) {
	inboxtest.Run(t, new(ingress.MemoryInbox))
}

// Call Run from an ordinary test, with your own inbox in place of the memory inbox.
func ExampleRun() {
	_ = func(t *testing.T) {
		inboxtest.Run(t, new(ingress.MemoryInbox))
	}
}
