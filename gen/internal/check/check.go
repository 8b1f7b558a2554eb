// Package check is the CI gate: it holds a catalog to the compatibility
// policy, its examples and the lints, and writes nothing.
package check

import (
	"errors"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/generate"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Rule ids never change. The schema, compat and generate packages have more.
const (
	ruleStale           = "GENERATED_STALE"
	ruleReleaseEdited   = "RELEASE_EDITED"
	ruleVersionDeleted  = "VERSION_DELETED"
	ruleMeaning         = "MEANING_CHANGED"
	ruleGoSource        = "GO_SOURCE_BREAK"
	ruleExampleRefused  = "EXAMPLE_REFUSED"
	ruleExampleAccepted = "INVALID_EXAMPLE_ACCEPTED"
	ruleOldExample      = "OLD_EXAMPLE_REFUSED"
	ruleExampleMissing  = "EXAMPLE_MISSING"
	ruleExampleIgnored  = "EXAMPLE_IGNORED"
	ruleMemberUnproven  = "MEMBER_IN_NO_EXAMPLE"
	ruleTypeNaming      = "TYPE_NAMING"
	ruleCredential      = "ENVELOPE_CREDENTIAL"
	rulePersonalData    = "ENVELOPE_PERSONAL_DATA"
	ruleRepeatsPayload  = "ENVELOPE_REPEATS_PAYLOAD"
	ruleKeyMismatch     = "KEY_MISMATCH"
	rulePayloadClosed   = "PAYLOAD_CLOSED"
)

// Catalog checks all but the generated files, and returns how those differ from
// what the schemas give now. With past, which may be nil, it also holds the
// catalog to what it was at a git revision.
func Catalog(c *catalog.Catalog, past *Past) ([]finding.Finding, generate.Output, error) {
	type checked struct {
		findings []finding.Finding
		part     generate.Part
		key      businessKey
		edited   bool
	}
	versions, err := catalog.Each(c, func(v *catalog.Version) (checked, error) {
		findings, err := version(v, past)
		if err != nil {
			return checked{}, err
		}
		part, err := generate.Version(c, v)
		_, edited := errors.AsType[*catalog.EditedError](err)
		if edited {
			err = nil // it is among the findings
		}
		return checked{append(findings, lint(c, v)...), part, keyOf(v), edited}, err
	})
	if err != nil {
		return nil, generate.Output{}, err
	}
	findings, err := past.deletedVersions(c)
	var parts []generate.Part
	var keys []businessKey
	for _, v := range versions {
		findings, parts, keys = append(findings, v.findings...), append(parts, v.part), append(keys, v.key)
	}
	for _, w := range generate.Warnings(parts) {
		w.Warning = w.Rule != schema.RuleMisspeltKeyword
		findings = append(findings, w)
	}
	var output generate.Output
	// Nothing can be generated until an edit to a release is undone.
	if err == nil && !slices.ContainsFunc(versions, func(v checked) bool { return v.edited }) {
		output, err = generate.Catalog(c, parts)
	}
	return c.WithoutIgnoredLints(slices.Concat(findings, lintPrefix(c), lintKeys(keys))), output, err
}

func version(v *catalog.Version, past *Past) ([]finding.Finding, error) {
	findings, err := examples(v)
	if err != nil {
		return nil, err
	}
	releases, err := v.Releases()
	if edited, ok := errors.AsType[*catalog.EditedError](err); ok {
		return append(findings, finding.New(finding.Start(edited.Path), ruleReleaseEdited, "%s", edited.Message)), nil
	}
	if err != nil {
		return nil, err
	}
	var baselines []baseline
	for _, r := range releases {
		baselines = append(baselines, baseline{r, "release " + strconv.Itoa(r.Number)})
	}
	old, err := past.version(v.ID)
	if err != nil {
		return nil, err
	}
	if old != nil {
		findings = append(findings, past.rewrittenReleases(old, v, releases)...)
		baselines = append(baselines, baseline{&old.Revision, past.ref})
	}
	breaks, err := policy(v, baselines)
	return append(findings, breaks...), err
}

// Stale reports the generated files that are not what the schemas give now.
func Stale(generated generate.Output) []finding.Finding {
	states := map[generate.Action]string{generate.Create: "is missing", generate.Update: "is out of date", generate.Remove: "has no schema any more"}
	var findings []finding.Finding
	for _, change := range generated.Changes {
		findings = append(findings, finding.New(finding.Start(change.Path), ruleStale, "this generated file %s; run: go tool eventcontract generate", states[change.Action]))
	}
	return findings
}
