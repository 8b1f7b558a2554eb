//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

//go:embed testdata/hostile.schema.json
var hostileSchema []byte

// memoryProgram decodes one file. It prints the verdict, and the megabytes that
// the Go runtime has obtained from the system. That figure never falls, so it covers the peak.
const memoryProgram = `package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"

	"` + module + `"
	hostile "scratch/memory/events/hostile/sent/v1"
)

func main() {
	message, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	verdict := "accepted"
	_, err = hostile.Decode(message)
	if refusal, ok := errors.AsType[*eventcontract.Error](err); ok {
		verdict = refusal.Violations[0].Rule
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Printf("%s\t%d", verdict, stats.Sys/1e6)
}
`

// hostileShape is a message that repeats an item up to some size. In the item, # stands for a counter.
type hostileShape struct{ name, before, item, after string }

func items(name, member, item string) hostileShape {
	return hostileShape{name, `"data":{"` + member + `":[`, item, `]}`}
}

func entries(name, member, value string) hostileShape {
	return hostileShape{name, `"data":{"` + member + `":{`, `"#":` + value, `}}`}
}

var hostileShapes = []hostileShape{
	items("empty wide objects", "wide", `{}`),
	items("the same with maxItems", "few", `{}`),
	items("integers", "integers", `1`),
	items("items of the wrong type", "integers", `""`),
	items("nullable integers", "nullable", `1`),
	items("empty strings", "strings", `""`),
	items("one rounded number", "numbers", `1e-400`),
	items("different rounded numbers", "numbers", `0.1#00000000000000001`),
	items("optional rounded numbers", "optional", `{"a":0.10000000000000001}`),
	items("short arrays", "arrays", `[1]`),
	items("small maps", "maps", `{"":1}`),
	items("empty maps", "maps", `{}`),
	items("unique values", "unique", `#`),
	items("equal values", "unique", `1`),
	items("unique integers", "uniqueIntegers", `#`),
	items("raw values", "raw", `1`),
	items("unions", "unions", `{}`),
	items("conditions", "conditions", `{}`),
	items("trees", "tree", `[[[[[[[[[[]]]]]]]]]]`),
	entries("a large map", "map", `1`),
	entries("a map of wide objects", "wideMap", `{}`),
	entries("the same with maxProperties", "smallMap", `{}`),
	entries("additional rounded numbers", "additional", `1e-400`),
	entries("a large unknown member", "unknown", `1`),
	{"many unknown members", `"data":{`, `"#":1`, `}`},
	{"many extensions", `"data":{},`, `"#":1`, ``},
	{"many invalid extensions", `"data":{},`, `"X#":1`, ``},
}

func (s hostileShape) message(size int) []byte {
	text := []byte(`{"specversion":"1.0","id":"1","source":"/s","type":"com.example.hostile.sent.v1","time":"2026-03-17T10:24:10Z",` + s.before)
	for i := 0; len(text) < size-100; i++ {
		text = append(append(text, strings.Replace(s.item, "#", strconv.Itoa(i), 1)...), ',')
	}
	return append(text[:len(text)-1], s.after+"}"...)
}

// measureMemory decodes each hostile shape in a new process, at the default size limit and at a tenth of it.
func (w *workspace) measureMemory() error {
	const dir, sizeLimit = "memory", 16 << 20
	if err := w.makeCatalog(dir, "example", []contract{{folder: "hostile/sent/v1", schema: hostileSchema}}); err != nil {
		return err
	}
	if err := w.write(dir+"/main.go", []byte(memoryProgram)); err != nil {
		return err
	}
	if _, err := w.run(dir, nil, w.tool, "generate"); err != nil {
		return err
	}
	if _, err := w.run(dir, nil, "go", "build", "-o", "decode", "."); err != nil {
		return err
	}
	var rows []string
	for _, shape := range hostileShapes {
		var row strings.Builder
		row.WriteString(shape.name)
		for _, size := range []int{sizeLimit / 10, sizeLimit} {
			if err := w.write(dir+"/message.json", shape.message(size)); err != nil {
				return err
			}
			row.WriteByte('\t')
			used, err := w.run(dir, &row, w.path(dir+"/decode"), "message.json")
			if err != nil {
				return err
			}
			fmt.Fprintf(&row, "\t%.2f", used.cpu.Seconds())
		}
		rows = append(rows, row.String())
	}
	measure.Table("Decoding hostile messages with the default limits:", "shape\t1.6 MiB\tMB\tCPU seconds\t16 MiB\tMB\tCPU seconds", rows...)
	return nil
}
