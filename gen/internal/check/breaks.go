package check

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/parallel"
)

// baseline is an earlier revision that a version must stay compatible with: a
// release, or the version's working files at a git revision.
type baseline struct {
	*catalog.Revision
	number int    // of the release, or of the latest release at the git revision
	ref    string // the git revision; "" for a release
}

// violation is a finding that the policy rules out, against one baseline.
type violation struct {
	finding.Finding
	against baseline
	reused  bool // it is about a name that was removed earlier and has come back
}

// history is a version with its releases.
type history struct {
	*catalog.Version
	releases []*catalog.Revision
	content  string // the digest of the working files
}

func historyOf(v *catalog.Version) (h history, err error) {
	h.Version = v
	if h.releases, err = v.Releases(); err == nil {
		h.content, err = v.ContentDigest()
	}
	return h, err
}

// breaks compares the working files with every release and with the other baselines.
func (h history) breaks(others []baseline) ([]*Break, error) {
	var baselines []baseline
	for _, r := range h.releases {
		baselines = append(baselines, baseline{Revision: r, number: r.Number})
	}
	violations, err := parallel.Map(append(baselines, others...), h.violations)
	return mergeRevisions(h, slices.Concat(violations...)), err
}

// violations returns the ways in which the working files newly break a baseline.
//
// A break is not new if the latest release has it too, and was checked for it:
// then it was accepted, or it passed the tool of its day. That comparison is
// made afresh, so the record of a release never has to match this tool's wording.
func (h history) violations(b baseline) ([]violation, error) {
	t := termsOf(h.Policy, b.number, len(h.releases))
	latest, checked := h.latestAfter(b)
	// Even if old messages are not replayed, a name in them must not change its shape.
	guardsNames := latest != nil && b.number >= h.Policy.OldestWriter
	switch {
	case b.Content == h.content, !t.forward && !t.replay && !t.declarations && !guardsNames:
		return nil, nil
	case latest != nil && latest.Content == h.content && b.ref == "" && t.within(checked):
		return nil, nil
	}
	s := scope{forward: t.forward, replay: t.replay || guardsNames}
	// Each release's Go API was compared with the one before it, so only the last of a sequence is needed.
	if t.declarations && (b.ref != "" || latest == nil || !h.releases[b.number].InSequence) {
		s = scope{true, true, true}
	}
	old := b.Revision
	if latest != nil {
		old = old.Transient()
	}
	all, err := compare(old, &h.Revision, s)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	var released []finding.Finding
	if latest != nil {
		if released, err = compare(old, latest, s); err != nil {
			return nil, err
		}
	}
	all = withoutRepeats(all, slices.DeleteFunc(slices.Clone(released), func(f finding.Finding) bool {
		return !checked.forbid(f.Change) || b.ref != "" && !h.acceptedAfter(b, f, released)
	}))
	reused := func(c *finding.Change) bool {
		return guardsNames && c.Replay && slices.ContainsFunc(released, func(earlier finding.Finding) bool {
			return earlier.Change.Kind == finding.Removed && earlier.Change.Values == nil && encloses(earlier.Change, c)
		})
	}
	var violations []violation
	for _, f := range t.violations(all) {
		violations = append(violations, violation{f, b, reused(f.Change)})
	}
	for _, f := range all {
		if !t.forbid(f.Change) && f.Change.Kind != finding.ExampleRefused && reused(f.Change) {
			violations = append(violations, violation{f, b, true})
		}
	}
	return violations, nil
}

// latestAfter returns the latest release if it is later than b, with the terms
// on which it was checked against b.
func (h history) latestAfter(b baseline) (latest *catalog.Revision, checked terms) {
	if b.number >= len(h.releases) {
		return nil, terms{}
	}
	latest = h.releases[len(h.releases)-1]
	if latest.InSequence {
		checked = termsOf(latest.Policy, b.number, latest.Number-1)
	}
	return latest, checked
}

// acceptedAfter reports whether a release after b has f on record, or the
// finding that causes it. A release is not checked against a git revision unless
// its author asks for that, so only the record can excuse a break of one.
func (h history) acceptedAfter(b baseline, f finding.Finding, others []finding.Finding) bool {
	onRecord := func(f finding.Finding) bool {
		return slices.ContainsFunc(h.releases[b.number:], func(r *catalog.Revision) bool {
			return r.Accepted != nil && slices.ContainsFunc(r.Accepted.Findings, func(accepted catalog.AcceptedFinding) bool {
				return accepted.Rule == f.Rule && accepted.Pointer == eventPointer(f.Change)
			})
		})
	}
	return onRecord(f) || slices.ContainsFunc(others, func(other finding.Finding) bool { return causes(other.Change, f.Change) && onRecord(other) })
}

// eventPointer returns the place of a change within the whole event.
func eventPointer(c *finding.Change) string {
	if c.Envelope {
		return c.Pointer
	}
	return "/data" + c.Pointer
}
