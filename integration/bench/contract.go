//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

// contract is one event version with the events to measure it on.
type contract struct {
	name      string // a Go identifier
	catalog   string // a key of catalogSources
	folder    string // below schemas/
	schema    []byte // nil if the catalog has this version
	eventType string
	example   []byte // one valid event
	workloads []measure.Workload
}

// The number of different events in a workload.
const (
	eventCount      = 256
	largeEventCount = 32
)

// add adds a workload. The function returns an event's data member, after any optional attributes.
func (c *contract) add(shape measure.Shape, name string, members func(random) string) {
	r, messages := newRandom(), make([][]byte, eventCount)
	if shape == measure.Large {
		messages = messages[:largeEventCount]
	}
	for i := range messages {
		messages[i] = []byte(object(member("specversion", `"1.0"`), member("id", r.uuid()), member("source", `"https://api.sandbox.example/screener"`),
			member("type", `"`+c.eventType+`"`), member("time", r.timestamp()), member("datacontenttype", `"application/json"`), members(r)))
		if shape == measure.Indented {
			messages[i] = reordered(messages[i])
		}
	}
	if c.example == nil {
		c.example = messages[0]
	}
	c.workloads = append(c.workloads, measure.Workload{Shape: shape, Name: name, Schema: c.name, Messages: messages})
}

// copies returns n versions for one large catalog. They repeat the contracts' schemas under new types.
func copies(contracts []contract, n int) []contract {
	versions := make([]contract, n)
	for i := range versions {
		c := contracts[i*len(contracts)/n]
		eventType := fmt.Sprintf("com.example.bulk.event%d.v1", i)
		c.example = bytes.Replace(c.example, []byte(c.eventType), []byte(eventType), 1)
		c.folder, c.eventType = fmt.Sprintf("bulk/event%d/v1", i), eventType
		versions[i] = c
	}
	return versions
}

// reordered indents a message and sorts its members by name, which puts data before type.
func reordered(message []byte) []byte {
	var out bytes.Buffer
	value, err := decodeJSON(message)
	if err == nil {
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(value)
	}
	if err != nil {
		panic(err) // We generated the message, so it is valid JSON.
	}
	return out.Bytes()
}

// decodeJSON keeps the text of numbers.
func decodeJSON(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// matching keeps the workloads that the filter matches, and the contracts that have any.
func matching(contracts []contract, filter *regexp.Regexp) (kept []contract) {
	for _, c := range contracts {
		c.workloads = slices.DeleteFunc(slices.Clone(c.workloads), func(w measure.Workload) bool {
			return !filter.MatchString(string(w.Shape) + "/" + w.Name)
		})
		if len(c.workloads) > 0 {
			kept = append(kept, c)
		}
	}
	return kept
}

// minRealPayload tells real events from the instances of a conformance suite.
const minRealPayload = 200

// readCases returns, for each case file in dir, the schemas that have a real event.
func readCases(dir string) (files [][]contract, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for f, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var groups []struct {
			Description string
			Schema      json.RawMessage
			Tests       []struct {
				Data  json.RawMessage
				Valid bool
			}
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err == nil {
			err = json.Unmarshal(text, &groups)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		var contracts []contract
		for g, group := range groups {
			name := fmt.Sprintf("file%dcase%d", f, g)
			c := contract{name: name, catalog: "example", folder: "real/" + name + "/v1", schema: group.Schema, eventType: "com.example.real." + name + ".v1"}
			var payloads []string
			for _, test := range group.Tests {
				var payload bytes.Buffer
				if json.Compact(&payload, test.Data) == nil && test.Valid && payload.Len() >= minRealPayload && bytes.HasPrefix(test.Data, []byte("{")) {
					payloads = append(payloads, payload.String())
				}
			}
			if payloads != nil {
				c.add(measure.Real, shorten(group.Description), func(r random) string { return member("data", payloads[r.IntN(len(payloads))]) })
				contracts = append(contracts, c)
			}
		}
		files = append(files, contracts)
	}
	return files, nil
}

// shorten drops the middle of a long path.
func shorten(description string) string {
	if parts := strings.Split(description, "/"); len(parts) > 3 {
		return parts[0] + "/" + parts[len(parts)-1]
	}
	return description
}

// spread picks up to n contracts from each file, evenly spaced.
func spread(files [][]contract, n int) (picked []contract) {
	for _, contracts := range files {
		count := min(n, len(contracts))
		for i := range count {
			picked = append(picked, contracts[i*len(contracts)/count])
		}
	}
	return picked
}
