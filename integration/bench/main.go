//go:build unix

// Command bench measures the generated code and the command beside their
// peers, and prints Markdown tables. Run it in integration/:
//
//	go run ./bench                                 # every table
//	go run ./bench -tables decode,encode,calls     # the codec tables of docs/performance.md
//	go run ./bench -tables peers,calls             # ratios on medium events alone
//	go run ./bench -tables decode -only small/     # a few rows
//	go run ./bench -tables calls -calls Parse -cpuprofile cpu.prof -time 5s
//	go run ./bench -cases DIR                      # add real schemas and events
//
// All code under test is generated in a temporary module. Every measurement
// cycles through different events. Our code, ogen's and protovalidate validate
// what they read and write. The other libraries fill structs of the same shape
// and check nothing. Only our code keeps unknown members and refuses duplicates.
//
// Each *.json file in DIR is a list of cases, whose valid instances become payloads:
//
//	[{"description": "...", "schema": {...}, "tests": [{"data": {...}, "valid": true}]}]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/eventcontract/eventcontract/integration/bench/measure"
)

const allTables = "decode,encode,peers,calls,code,memory,startup,catalog,validate"

var (
	tables     = flag.String("tables", allTables, "the tables to print")
	only       = flag.String("only", "", "use only the events whose shape/name matches this `regexp`")
	calls      = flag.String("calls", "", "print only the rows of the tables peers and calls that match this `regexp`")
	packages   = flag.Int("packages", 200, "how many event packages the program of the startup table imports")
	duration   = flag.Duration("time", time.Second, "how long each library works on each workload")
	cpuProfile = flag.String("cpuprofile", "", "profile our side of the tables decode, encode, peers and calls into this `file`, and print none of them")
	cases      = flag.String("cases", "", "a `folder` of case files with real schemas and events")
	perFile    = flag.Int("per-file", 6, "how many schemas of each case file go into the decode, encode and code tables")
	megabytes  = flag.Int("megabytes", 1000, "the size of the file for the validate table")
	keep       = flag.String("keep", "", "build in this `folder` and keep it, which makes the next run quicker")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	want := map[string]bool{}
	for table := range strings.SplitSeq(*tables, ",") {
		if want[table] = true; !slices.Contains(strings.Split(allTables, ","), table) {
			return fmt.Errorf("there is no table %q; choose from %s", table, allTables)
		}
	}
	filter, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	plan := measure.Plan{Tables: want, Calls: *calls, Time: *duration}
	wantCodecs := want["decode"] || want["encode"] || want["peers"] || want["calls"]
	if *cpuProfile != "" {
		if plan.CPUProfile, err = filepath.Abs(*cpuProfile); err != nil {
			return err
		}
	}
	caseFiles, err := readCases(*cases)
	if err != nil {
		return err
	}
	dir := *keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "eventcontract-bench"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	w, err := newWorkspace(dir)
	if err != nil {
		return err
	}

	var contracts []contract
	if wantCodecs || want["code"] {
		if contracts, err = w.generate(matching(slices.Concat(ownContracts(), spread(caseFiles, *perFile)), filter)); err != nil {
			return err
		}
	}
	for _, step := range []struct {
		wanted bool
		run    func() error
	}{
		{wantCodecs, func() error { return w.timeCodecs(contracts, plan) }},
		{want["code"], func() error { return w.compareCode(contracts) }},
		{want["memory"], w.measureMemory},
		{want["startup"], func() error { return w.timeStartup(*packages) }},
		{want["catalog"], func() error { return w.timeCatalogs(slices.Concat(caseFiles...)) }},
		{want["validate"], func() error { return w.timeValidate(*megabytes) }},
	} {
		if step.wanted {
			if err := step.run(); err != nil {
				return err
			}
		}
	}
	return nil
}
