package compat

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// Options says which directions a caller does not need.
type Options struct{ SkipForward, SkipReplay bool }

// Compare compares the payloads and the envelopes of two revisions.
func Compare(before, after *model.Model, _ Options) (Report, error) {
	report, err := PayloadsUnder(before.Payload, after.Payload, before.Profiles, after.Profiles)
	if err != nil {
		return report, err
	}
	profile, err := Profiles(after.Type, after.Payload, before.Profiles, after.Profiles)
	report.Findings = Described(slices.Concat(report.Findings, profile.Findings))
	return report, err
}

// Described gives each finding a Change.
func Described(findings []finding.Finding) []finding.Finding {
	for i, f := range findings {
		c := &finding.Change{Origin: f.Message, Keyword: f.Message, Forward: f.Rule != ruleReplay, Replay: f.Rule != ruleForward}
		if f.Rule == ruleRemoved {
			c.Kind, c.Forward, c.Replay = finding.Removed, false, false
			c.Pointer, _, _ = strings.Cut(f.Message, " ")
		}
		findings[i].Change = c
	}
	return findings
}
