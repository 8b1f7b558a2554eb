package consume

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/ingress"
)

// fullConsumer has a default inbox that is already evicting keys, as in a long-running process.
func fullConsumer(b *testing.B) *ingress.Consumer {
	c := newConsumer(b, nil, accept)
	receive := receiver(b, c)
	for range 200_000 {
		receive()
	}
	return c
}

func decoder(b *testing.B) func() {
	events := newStream()
	return func() {
		if _, err := testedv1.Decode(events.next().body); err != nil {
			b.Error(err)
		}
	}
}

func BenchmarkReceive(b *testing.B) {
	compare(b, 500, "receive", receiver(b, fullConsumer(b)), "decode", decoder(b))
	b.ReportMetric(newStream().meanBytes(), "event-bytes")
}

// BenchmarkTwoCores gives the time for the same events on one core over that on
// two. Decode shares nothing, so it shows what the machine allows.
func BenchmarkTwoCores(b *testing.B) {
	c := fullConsumer(b)
	b.Run("Receive", func(b *testing.B) { compareCores(b, func() func() { return receiver(b, c) }) })
	b.Run("Decode", func(b *testing.B) { compareCores(b, func() func() { return decoder(b) }) })
	runtime.KeepAlive(c) // so that both have the same heap, and so as many collections
}

func compareCores(b *testing.B, newWorker func() func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	workers := []func(){newWorker(), newWorker()}
	on := func(cores int) func() {
		return func() {
			runtime.GOMAXPROCS(cores)
			var working sync.WaitGroup
			for _, work := range workers[:cores] {
				working.Go(func() {
					for range 20_000 / cores {
						work()
					}
				})
			}
			working.Wait()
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
