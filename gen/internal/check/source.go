package check

import (
	"cmp"
	"path"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/golang"
)

// sourceBreaks reports the Go names that are gone or have another type.
func sourceBreaks(old, now *catalog.Revision) ([]finding.Finding, error) {
	before, err := old.Go()
	if err != nil {
		return nil, err
	}
	after, err := now.Go()
	if err != nil {
		return nil, err
	}
	var findings []finding.Finding
	for _, c := range golang.Compare(before, after) {
		f := finding.New(c.Pos, ruleGoSource, "%s.%s %s, so Go callers stop compiling", cmp.Or(c.Package, now.Package()), c.Symbol, c)
		f.Change = &finding.Change{
			Kind: finding.GoNameGone, Origin: path.Join(c.Package, c.Symbol), Pointer: c.Pointer, Envelope: c.Envelope,
			Old: c.Before, New: c.After, Deprecated: c.Deprecated,
		}
		if c.Kind == golang.Retyped {
			f.Change.Kind = finding.GoTypeChanged
		}
		if c.Value != "" {
			f.Change.Values = []string{c.Value}
		}
		findings = append(findings, f)
	}
	return findings, nil
}
