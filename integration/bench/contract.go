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

	"github.com/eventcontract/eventcontract/integration/bench/race"
)

// contract is one event version with the events to measure it on.
type contract struct {
	name      string // a Go identifier
	catalog   string // a key of catalogSources
	folder    string // below schemas/
	schema    []byte // nil if the catalog has this version
	eventType string
	workloads []race.Workload
}

// add wraps a payload in an envelope, which may have more attributes, and adds it as a workload.
func (c *contract) add(shape race.Shape, name, attributes, payload string) {
	message := fmt.Appendf(nil, `{"specversion":"1.0","id":"7f3c1a52-9be4-4d08-a6c1-52e0b8d94f17","source":"https://api.sandbox.example/screener",`+
		`"type":%q,"time":"2026-03-17T09:41:26Z","datacontenttype":"application/json",%s"data":%s}`, c.eventType, attributes, payload)
	if shape == race.Indented {
		message = reordered(message)
	}
	c.workloads = append(c.workloads, race.Workload{Shape: shape, Name: name, Schema: c.name, Message: message})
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
		panic(err) // the message is of our own making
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
		c.workloads = slices.DeleteFunc(slices.Clone(c.workloads), func(w race.Workload) bool {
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
			for _, test := range group.Tests {
				var payload bytes.Buffer
				if json.Compact(&payload, test.Data) == nil && test.Valid && payload.Len() >= minRealPayload && bytes.HasPrefix(test.Data, []byte("{")) {
					c.add(race.Real, shorten(group.Description), "", payload.String())
					contracts = append(contracts, c)
					break
				}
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
