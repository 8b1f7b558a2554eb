package consume

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/ingress"
)

// fullConsumer has a default inbox that is already forgetting, as in a long-running process.
func fullConsumer(b *testing.B) *ingress.Consumer {
	c := newConsumer(b, nil, accept)
	receive := receiver(b, c)
	for range 200_000 {
		receive()
	}
	return c
}

func BenchmarkReceive(b *testing.B) {
	events := newStream()
	compare(b, 500, "receive", receiver(b, fullConsumer(b)), "decode", func() {
		if _, err := testedv1.Decode(events.next()); err != nil {
			b.Fatal(err)
		}
	})
	b.ReportMetric(float64(len(events.body)), "event-bytes")
}

// BenchmarkTwoCores gives the time for the same events on one core over that on two.
func BenchmarkTwoCores(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	c := fullConsumer(b)
	on := func(cores int) func() {
		return func() {
			runtime.GOMAXPROCS(cores)
			var receiving sync.WaitGroup
			for range cores {
				receive := receiver(b, c)
				receiving.Go(func() {
					for range 20_000 / cores {
						receive()
					}
				})
			}
			receiving.Wait()
		}
	}
	compare(b, 1, "one", on(1), "two", on(2))
}

// BenchmarkTenMillion gives the live heap after the first million events and after the tenth.
func BenchmarkTenMillion(b *testing.B) {
	for b.Loop() {
		receive := receiver(b, newConsumer(b, nil, accept))
		for million := 1; million <= 10; million++ {
			for range 1_000_000 {
				receive()
			}
			if million == 1 || million == 10 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapAlloc)/1e6, fmt.Sprintf("MB-at-%dM", million))
			}
		}
		runtime.KeepAlive(receive)
	}
}
