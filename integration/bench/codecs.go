//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

// The folders of a contract's packages in the workspace.
func (c contract) ours() string     { return c.catalog + "/events/" + c.folder }
func (c contract) ogen() string     { return "peers/" + c.name + "/ogen" }
func (c contract) protobuf() string { return "peers/" + c.name + "/protobuf" }
func (c contract) plain() string    { return "peers/" + c.name + "/plain" }

// hasProtobuf reports whether the contract is translated to protobuf, which is
// done only for the schemas that the benchmark brings itself.
func (c contract) hasProtobuf() bool { return c.workloads[0].Shape != measure.Real }

// ogenConfig leaves ogen's types, codecs and validators, with no client or server.
const ogenConfig = `{"parser": {"infer_types": true}, "generator": {"features": {"disable_all": true}}}`

// generate writes the code of every library. It returns the contracts that the peers can handle.
func (w *workspace) generate(contracts []contract) (kept []contract, err error) {
	if len(contracts) == 0 {
		return nil, errors.New("no event matches -only")
	}
	for catalog := range catalogSources {
		own := slices.DeleteFunc(slices.Clone(contracts), func(c contract) bool { return c.catalog != catalog })
		if len(own) == 0 {
			continue
		}
		if err := w.makeCatalog(catalog, catalog, own); err != nil {
			return nil, err
		}
		if _, err := w.run(catalog, nil, w.tool, "generate"); err != nil {
			return nil, err
		}
	}
	for _, c := range contracts {
		err := w.generatePeers(c)
		switch {
		case err == nil:
			kept = append(kept, c)
		case c.workloads[0].Shape != measure.Real:
			return nil, err
		default:
			fmt.Printf("Left out real/%s: the peers cannot build it\n", c.workloads[0].Name)
		}
	}
	return kept, nil
}

func (w *workspace) generatePeers(c contract) error {
	a, err := newAPI(w.path(c.catalog+"/schemas"), c)
	if err != nil {
		return err
	}
	document, err := a.document()
	if err := errors.Join(err, w.write("ogen.json", []byte(ogenConfig)), w.write("openapi.json", document), w.write(c.plain()+"/plain.go", a.structs())); err != nil {
		return err
	}
	if c.hasProtobuf() {
		source := a.protobuf(c)
		code, err := compileProto(c.name+".proto", source)
		if err := errors.Join(err, w.write(c.protobuf()+"/event.proto", source), w.write(c.protobuf()+"/event.pb.go", code)); err != nil {
			return err
		}
	}
	if _, err := w.run(".", nil, "go", "tool", "ogen", "-config", "ogen.json", "-clean", "-package", "ogen", "-target", c.ogen(), "openapi.json"); err != nil {
		return err
	}
	_, err = w.run(".", nil, "go", "build", "./"+c.ogen(), "./"+c.plain())
	return err
}

const (
	programImports = `
	%[1]s "scratch/%[2]s"
	%[1]sOgen "scratch/%[3]s"
	%[1]sPlain "scratch/%[4]s"`
	programCase = `
	%[1]q: measure.NewSchema[%[1]s.Data, %[1]sPlain.Event](
		measure.Ogen(func(d *jx.Decoder) (e %[1]sOgen.Event, err error) {
			if err = e.Decode(d); err == nil {
				err = e.Validate()
			}
			return e, err
		}, func(e *%[1]sOgen.Event, w *jx.Encoder) error {
			e.Encode(w)
			return e.Validate()
		}), %[2]s),`
	programMain = `package main

import (
	"log"
	"os"

	"github.com/go-faster/jx"

	"` + module + `/integration/bench/measure"
%s
)

var schemas = map[string]measure.Schema{%s
}

func main() {
	if err := measure.Run(os.Args[1], schemas); err != nil {
		log.Fatal(err)
	}
}
`
)

// timeCodecs builds and runs the program that prints the tables of the codecs.
func (w *workspace) timeCodecs(contracts []contract, plan measure.Plan) error {
	var imports, schemas []byte
	if slices.ContainsFunc(contracts, contract.hasProtobuf) {
		imports = []byte(`	"google.golang.org/protobuf/proto"`)
	}
	for _, c := range contracts {
		imports = fmt.Appendf(imports, programImports, c.name, c.ours(), c.ogen(), c.plain())
		newMessage := "nil"
		if c.hasProtobuf() {
			imports = fmt.Appendf(imports, "\n\t%sProto \"scratch/%s\"", c.name, c.protobuf())
			newMessage = "func() proto.Message { return new(" + c.name + "Proto.Event) }"
		}
		schemas = fmt.Appendf(schemas, programCase, c.name, newMessage)
		for _, workload := range c.workloads {
			file := fmt.Sprintf("workloads/%d.json", len(plan.Workloads))
			text, err := json.Marshal(workload)
			if err := errors.Join(err, w.write(file, text)); err != nil {
				return err
			}
			plan.Workloads = append(plan.Workloads, file)
		}
	}
	text, err := json.Marshal(plan)
	if err := errors.Join(err, w.write("plan.json", text), w.write("main.go", fmt.Appendf(nil, programMain, imports, schemas))); err != nil {
		return err
	}
	if _, err := w.run(".", nil, "go", "build", "-o", "timer", "."); err != nil {
		return err
	}
	_, err = w.run(".", os.Stdout, w.path("timer"), "plan.json")
	return err
}

// compareCode prints the size and the compile time of our packages and of ogen's.
func (w *workspace) compareCode(contracts []contract) error {
	var rows []string
	var total [2]codeCost
	row := func(name string, costs [2]codeCost) {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%.2f\t%.2f", name, costs[0].lines, costs[1].lines, costs[0].cpu.Seconds(), costs[1].cpu.Seconds()))
	}
	for _, c := range contracts {
		var costs [2]codeCost
		for i, dir := range []string{c.ours(), c.ogen()} {
			cost, err := w.codeCost(dir)
			if err != nil {
				return err
			}
			costs[i], total[i] = cost, codeCost{total[i].lines + cost.lines, total[i].cpu + cost.cpu}
		}
		row(c.workloads[0].Name, costs)
	}
	row("total", total)
	measure.Table("Generated code without tests, and the CPU seconds of go build", "schema\tour lines\togen's lines\tour seconds\togen's seconds", rows...)
	return nil
}

type codeCost struct {
	lines int
	cpu   time.Duration
}

func (w *workspace) codeCost(dir string) (cost codeCost, err error) {
	entries, err := os.ReadDir(w.path(dir))
	if err != nil {
		return cost, err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			text, err := os.ReadFile(w.path(filepath.Join(dir, name)))
			if err != nil {
				return cost, err
			}
			cost.lines += bytes.Count(text, []byte("\n"))
		}
	}
	if _, err := w.run(dir, nil, "go", "build"); err != nil { // caches what it imports
		return cost, err
	}
	// -D changes nothing here, but a new value misses the build cache.
	used, err := w.run(dir, nil, "go", "build", fmt.Sprintf("-gcflags=-D=%d", time.Now().UnixNano()))
	cost.cpu = used.cpu
	return cost, err
}
