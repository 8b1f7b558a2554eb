//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

const (
	startupProgram = `package main

import (
	"context"
	"log"
	"os"

	"` + module + `"
	"` + module + `/ingress"
%s)

// echo uses both the decoder and the encoder of an event type.
func echo[T eventcontract.Payload[T]](_ context.Context, e eventcontract.Event[T]) error {
	_, err := e.Encode()
	return err
}

func main() {
	consumer, err := ingress.New(ingress.Config{Name: "startup"},
%s)
	if err == nil {
		_, err = consumer.Receive(context.Background(), ingress.Delivery{Body: []byte(os.Args[1])})
	}
	if err != nil {
		log.Fatal(err)
	}
}
`
	startupRuns = 41
)

// timeStartup builds consumers that handle one event type and many. It prints
// their size, and the time to start, handle one event and exit.
func (w *workspace) timeStartup(packages int) error {
	const dir = "startup"
	versions := copies([]contract{orderContract()}, packages)
	if err := w.makeCatalog(dir, "example", versions); err != nil {
		return err
	}
	if _, err := w.run(dir, nil, w.tool, "generate"); err != nil {
		return err
	}
	var rows []string
	for _, count := range []int{1, packages} {
		var imports, routes []byte
		for i, c := range versions[:count] {
			imports = fmt.Appendf(imports, "\tevent%d \"scratch/%s/events/%s\"\n", i, dir, c.folder)
			routes = fmt.Appendf(routes, "\t\tingress.On(echo[event%d.Data]),\n", i)
		}
		if err := w.write(dir+"/main.go", fmt.Appendf(nil, startupProgram, imports, routes)); err != nil {
			return err
		}
		program := w.path(fmt.Sprintf("%s/consumer%d", dir, count))
		if _, err := w.run(dir, nil, "go", "build", "-ldflags=-s", "-o", program, "."); err != nil {
			return err
		}
		info, err := os.Stat(program)
		if err != nil {
			return err
		}
		times := make([]time.Duration, startupRuns)
		for i := range times {
			used, err := w.run(dir, nil, program, string(versions[0].example))
			if err != nil {
				return err
			}
			times[i] = used.cpu
		}
		slices.Sort(times)
		rows = append(rows, fmt.Sprintf("%d\t%.1f\t%.1f", count, float64(info.Size())/1e6, times[len(times)/2].Seconds()*1000))
	}
	measure.Table("A consumer that decodes and encodes each of its event types:", "event packages\tstripped binary, MB\tCPU time to start and handle one event, ms", rows...)
	return nil
}
