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
	"github.com/eventcontract/eventcontract/gen/internal/parallel"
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
	ruleMemberUnproven  = "MEMBER_IN_NO_EXAMPLE"
	ruleTypeNaming      = "TYPE_NAMING"
	ruleCredential      = "ENVELOPE_CREDENTIAL"
	rulePersonalData    = "ENVELOPE_PERSONAL_DATA"
	ruleRepeatsPayload  = "ENVELOPE_REPEATS_PAYLOAD"
	rulePayloadClosed   = "PAYLOAD_CLOSED"
)

// Schemas checks all but the generated files. With past, which may be nil, it
// also holds the catalog to what it was at a git revision.
func Schemas(c *catalog.Catalog, past *Past) ([]finding.Finding, error) {
	each, err := parallel.Map(c.Versions, func(v *catalog.Version) ([]finding.Finding, error) { return version(v, past) })
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(append(each, lintPrefix(c), past.deletedVersions(c))...)
	for _, w := range generate.Warnings(c) {
		w.Warning = w.Rule != schema.RuleMisspeltKeyword
		findings = append(findings, w)
	}
	for _, v := range c.Versions {
		findings = append(findings, lint(c, v)...)
	}
	return c.Heeded(findings), nil
}

func version(v *catalog.Version, past *Past) ([]finding.Finding, error) {
	findings, err := examples(v)
	if err != nil {
		return nil, err
	}
	releases, err := v.Releases()
	if edited, ok := errors.AsType[*catalog.EditedError](err); ok {
		return append(findings, finding.New(finding.Start(edited.Path), ruleReleaseEdited, "%s", edited.Message())), nil
	}
	if err != nil {
		return nil, err
	}
	var baselines []baseline
	for _, r := range releases {
		baselines = append(baselines, baseline{r, "release " + strconv.Itoa(r.Number)})
	}
	if old := past.version(v.ID); old != nil {
		findings = append(findings, past.rewrittenReleases(old, v, releases)...)
		baselines = append(baselines, baseline{&old.Revision, past.ref})
	}
	breaks, err := policy(v, baselines)
	return append(findings, breaks...), err
}

// Generated reports the generated files that are not what the schemas give now.
func Generated(c *catalog.Catalog) ([]finding.Finding, error) {
	files, err := generate.Render(c)
	if _, ok := errors.AsType[*catalog.EditedError](err); ok {
		return nil, nil // Schemas reports it, and nothing can be generated until it is undone
	}
	if err != nil {
		return nil, err
	}
	changes, err := generate.Compare(files, c.Path(catalog.EventsDir))
	states := map[generate.Action]string{generate.Create: "is missing", generate.Update: "is out of date", generate.Remove: "has no schema any more"}
	var findings []finding.Finding
	for _, change := range changes {
		findings = append(findings, finding.New(finding.Start(change.Path), ruleStale, "this generated file %s; run: go tool eventcontract generate", states[change.Action]))
	}
	return findings, err
}
