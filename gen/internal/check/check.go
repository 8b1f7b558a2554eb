// Package check is the CI gate. It verifies a catalog's examples, runs the lints,
// and compares each version with its releases under the compatibility policy.
// It writes nothing.
package check

import (
	"errors"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/generate"
	"github.com/eventcontract/eventcontract/gen/internal/refdoc"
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
	ruleMemberNoExample = "MEMBER_IN_NO_EXAMPLE"
	ruleTypeNaming      = "TYPE_NAMING"
	ruleCredential      = "ENVELOPE_CREDENTIAL"
	rulePersonalData    = "ENVELOPE_PERSONAL_DATA"
	ruleRepeatsPayload  = "ENVELOPE_REPEATS_PAYLOAD"
	ruleKeyMismatch     = "KEY_MISMATCH"
	rulePayloadClosed   = "PAYLOAD_CLOSED"
	ruleEnumClosed      = "ENUM_CLOSED"
	ruleUnionClosed     = "UNION_CLOSED"
	ruleReinterpreted   = "KEYWORD_REINTERPRETED"
	ruleUnsatisfiable   = "SCHEMA_UNSATISFIABLE"
)

// Options are the optional parts of a check.
type Options struct {
	// Bases are the git revisions to compare with, besides the releases.
	Bases Bases
	// Release selects the versions whose next release is prepared. It may be nil.
	Release func(catalog.ID) bool
	// Reason is recorded with the breaks of those releases.
	Reason string
}

// Result is the outcome of checking a catalog.
type Result struct {
	Breaks    []*Break          // what `release --accept` can put on record
	Findings  []finding.Finding // all the rest, except for stale files
	Releases  []*catalog.PendingRelease
	Generated generate.Output // how the generated files must change, once those releases are written
}

// All returns the findings together with those of the breaks.
func (r Result) All() []finding.Finding { return slices.Concat(r.Findings, Findings(r.Breaks)) }

// versionResult is one version's share of a Result. It holds on to none of the version's schemas.
type versionResult struct {
	breaks   []*Break
	findings []finding.Finding
	release  *catalog.PendingRelease
	part     generate.Part
	key      businessKey
	edited   bool // one of its releases is damaged
}

// Catalog checks every version against its releases.
func Catalog(c *catalog.Catalog, options Options) (Result, error) {
	versions, err := catalog.Each(c, func(v *catalog.Version) (versionResult, error) { return checkVersion(c, v, options) })
	if err != nil {
		return Result{}, err
	}
	var result Result
	var parts []generate.Part
	var keys []businessKey
	for _, v := range versions {
		result.Breaks, result.Findings = append(result.Breaks, v.breaks...), append(result.Findings, v.findings...)
		parts, keys = append(parts, v.part), append(keys, v.key)
		if v.release != nil {
			result.Releases = append(result.Releases, v.release)
		}
	}
	for _, b := range options.Bases {
		deleted, err := b.deletedVersions(c)
		if err != nil {
			return Result{}, err
		}
		result.Findings = append(result.Findings, deleted...)
	}
	for _, w := range generate.Warnings(parts) {
		w.Warning = w.Rule != schema.RuleMisspeltKeyword
		result.Findings = append(result.Findings, w)
	}
	result.Findings = c.WithoutIgnoredLints(slices.Concat(result.Findings, lintPrefix(c), lintKeys(keys)))
	// Nothing can be generated until an edit to a release is undone.
	if !slices.ContainsFunc(versions, func(v versionResult) bool { return v.edited }) {
		result.Generated, err = generate.Catalog(c, parts)
	}
	return result, err
}

func checkVersion(c *catalog.Catalog, v *catalog.Version, options Options) (versionResult, error) {
	result := versionResult{key: keyOf(v), findings: lint(c, v)}
	h, err := historyOf(v)
	if edited, ok := errors.AsType[*catalog.EditedError](err); ok {
		result.findings = append(result.findings, finding.New(finding.Start(edited.Path), ruleReleaseEdited, "%s", edited.Message))
		result.edited = true
		return result, nil
	}
	if err != nil {
		return result, err
	}
	var others []baseline
	for _, base := range options.Bases {
		b, findings, err := base.baseline(v, h.releases)
		if err != nil {
			return result, err
		}
		if result.findings = append(result.findings, findings...); b != nil {
			others = append(others, *b)
		}
	}
	findings, err := h.checkWorkingFiles(others)
	if err != nil {
		return result, err
	}
	result.findings = append(result.findings, findings...)
	if result.breaks, err = h.breaks(others); err != nil {
		return result, err
	}
	if options.Release != nil && options.Release(v.ID) {
		if result.release, err = v.NextRelease(acceptance(result.breaks, options.Reason), refdoc.Summarize); err != nil {
			return result, err
		}
	}
	result.part, err = generate.Version(c, v)
	return result, err
}

// checkWorkingFiles replays the version's own examples, and looks at what the next release would freeze.
func (h history) checkWorkingFiles(others []baseline) ([]finding.Finding, error) {
	findings, err := checkExamples(h.Version)
	if err != nil {
		return nil, err
	}
	m, err := h.Model()
	if err != nil {
		return nil, err
	}
	findings = append(findings, Unsatisfiable(m)...)
	oldReadersMatter := h.Policy.Compatibility != catalog.Backward
	if oldReadersMatter {
		findings = append(findings, closedObjects(m)...)
	}
	switch same, err := h.Unchanged(); {
	case err != nil:
		return nil, err
	case same != nil:
		return excuseFormat1(same, findings), nil
	}
	if oldReadersMatter {
		closed, err := h.newlyClosed(m)
		if err != nil {
			return nil, err
		}
		findings = append(findings, closed...)
	}
	uncovered, err := h.membersWithoutExample(others)
	return append(findings, uncovered...), err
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
