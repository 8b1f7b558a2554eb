package check

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/compat"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// baseline is an earlier revision that a version must stay compatible with.
type baseline struct {
	*catalog.Revision
	label string // such as "release 2"
}

// policy holds v to every baseline. What breaks several is reported once.
func policy(v *catalog.Version, baselines []baseline) ([]finding.Finding, error) {
	if len(baselines) == 0 {
		return nil, nil
	}
	digest, err := v.ContentDigest()
	if err != nil {
		return nil, err
	}
	type identity struct {
		pos           schema.Pos
		rule, message string
	}
	var findings []finding.Finding
	labels := map[identity][]string{}
	for _, old := range baselines {
		if old.Content == digest {
			continue
		}
		breaks, err := compare(old.Revision, v)
		if err != nil {
			return nil, err
		}
		for _, f := range breaks {
			id := identity{f.Pos, f.Rule, f.Message}
			if labels[id] == nil {
				findings = append(findings, f)
			}
			labels[id] = append(labels[id], old.label)
		}
	}
	for i, f := range findings {
		against := slices.Compact(labels[identity{f.Pos, f.Rule, f.Message}])
		findings[i].Message = "against " + strings.Join(against, ", ") + ": " + f.Message
		if !strings.HasPrefix(f.Pos.File, v.Dir+"/") { // a shared file does not tell whom it breaks
			findings[i].Message = v.ID.String() + " " + findings[i].Message
		}
	}
	if baselines[len(baselines)-1].Content == digest { // no member is new
		return findings, nil
	}
	unproven, err := unprovenMembers(v, baselines)
	return append(findings, unproven...), err
}

// compare returns the ways in which v breaks one earlier revision.
func compare(old *catalog.Revision, v *catalog.Version) ([]finding.Finding, error) {
	switch {
	case old.Type != v.Type: // all else would follow from this
		return []finding.Finding{finding.New(v.TypePos, ruleMeaning, "the type was %q and is now %q; restore it, and put the new type in a new version", old.Type, v.Type)}, nil
	case old.Name != v.Name:
		return []finding.Finding{finding.New(v.TypePos, ruleMeaning, "the event's name, which scopes business keys, was %q and is now %q; restore typePrefix and the folder's name", old.Name, v.Name)}, nil
	}
	payload, err := compat.PayloadsUnder(old.Payload, v.Payload, old.Profiles, v.Profiles)
	if err != nil {
		return nil, err
	}
	profile, err := compat.Profiles(v.Type, v.Payload, old.Profiles, v.Profiles)
	if err != nil {
		return nil, err
	}
	var findings []finding.Finding
	for _, f := range slices.Concat(payload.Findings, profile.Findings) {
		if !holds(v, f.Pos.File) {
			f.Pos = v.Payload.Root.Pos // an old file is not the one to edit
		}
		findings = append(findings, f)
	}
	source, err := sourceBreaks(old, &v.Revision)
	if err != nil {
		return nil, err
	}
	replayed, err := oldExamples(old, v)
	return slices.Concat(findings, source, replayed), err
}

// holds reports whether file is one of v's schemas.
func holds(v *catalog.Version, file string) bool {
	return slices.ContainsFunc(v.Documents(), func(d *schema.Document) bool {
		return slices.ContainsFunc(d.Files, func(f schema.File) bool { return f.Path == file })
	})
}
