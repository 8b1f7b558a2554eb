//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

// peerBytes is how much of the file the slower loop reads.
const peerBytes = 50e6

// timeValidate runs the validate command on a JSON Lines file of medium
// events, beside a loop over sdk-go and the reference validator.
func (w *workspace) timeValidate(megabytes int) (err error) {
	const dir = "traffic"
	contracts := []contract{hearingContract(), orderContract()}
	if err := w.makeCatalog(dir, "example", contracts); err != nil {
		return err
	}
	file, err := os.Create(w.path(dir + "/events.jsonl"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	var block []byte
	for i := range eventCount {
		block = fmt.Appendf(block, "%s\n%s\n", contracts[0].workloads[0].Messages[i], contracts[1].workloads[0].Messages[i])
	}
	size := 0
	for ; size < megabytes*1e6; size += len(block) {
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	used, err := w.run(dir, nil, w.tool, "validate", file.Name())
	if err != nil {
		return err
	}

	sample := min(size, peerBytes/len(block)*len(block))
	took, err := w.timeSDKLoop(dir, contracts, io.NewSectionReader(file, 0, int64(sample)))
	if err != nil {
		return err
	}
	rate := func(size int, d time.Duration) float64 { return float64(size) / 1e6 / d.Seconds() }
	measure.Table("Validating a JSON Lines file", "program\tMB read\tcores\tMB/s\tMB per CPU second",
		fmt.Sprintf("eventcontract validate\t%d\t%d\t%.0f\t%.0f", size/1e6, runtime.NumCPU(), rate(size, used.wall), rate(size, used.cpu)),
		fmt.Sprintf("sdk-go and santhosh-tekuri/jsonschema\t%d\t1\t%.0f\t", sample/1e6, rate(sample, took)))
	return nil
}

func (w *workspace) timeSDKLoop(dir string, contracts []contract, lines io.Reader) (time.Duration, error) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schemas := map[string]*jsonschema.Schema{}
	for _, c := range contracts {
		schema, err := compiler.Compile(w.path(dir + "/schemas/" + c.folder + "/payload.schema.json"))
		if err != nil {
			return 0, err
		}
		schemas[c.eventType] = schema
	}
	start, scanner := time.Now(), bufio.NewScanner(lines)
	for scanner.Scan() {
		var e event.Event
		if err := json.Unmarshal(scanner.Bytes(), &e); err != nil {
			return 0, err
		}
		payload, err := decodeJSON(e.Data())
		if err := errors.Join(err, e.Validate(), schemas[e.Type()].Validate(payload)); err != nil {
			return 0, err
		}
	}
	return time.Since(start), scanner.Err()
}
