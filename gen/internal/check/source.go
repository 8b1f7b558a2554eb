package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/plan"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// sourceBreaks reports the Go names that are gone or have another type.
func sourceBreaks(old *catalog.Revision, v *catalog.Version) ([]finding.Finding, error) {
	oldPlan, err := old.Plan()
	if err != nil {
		return nil, err
	}
	newPlan, err := v.Plan()
	if err != nil {
		return nil, err
	}
	before, after := oldPlan.API(), newPlan.API()
	var findings []finding.Finding
	report := func(pos schema.Pos, name, change, wayOut string) {
		findings = append(findings, finding.New(pos, ruleGoSource, "%s.%s %s, so Go callers stop compiling; %s, or make the edit in a new version", v.Package(), name, change, wayOut))
	}
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if from, to := renaming(name, before, after); from != "" {
			renamed[from] = to
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		owner, _, isMember := strings.Cut(name, ".")
		_, ownerKept := after[owner]
		was, now := before[name], after[name]
		switch from, _ := renaming(name, before, after); {
		case now.Signature == was.Signature, from != "", isMember && !ownerKept:
		case renamed[name] != "":
			report(after[renamed[name]].Pos, name, "is now named "+renamed[name], `keep the name "`+name+`" as the x-go-name of a definition or the title of an inline schema`)
		case now.Signature != "":
			report(now.Pos, name, "was "+was.Signature+" and is now "+now.Signature, "undo that")
		case renamed[typeIn(was.Signature)] != "" && strings.HasPrefix(was.Signature, "const "): // it went with its type
		case was.Signature == "method":
			report(after[owner].Pos, name, "is gone", "undo that")
		default:
			report(cmp.Or(after[owner].Pos, v.Payload.Root.Pos), name, "is gone", "restore it, with x-go-name if only its name changed")
		}
	}
	return findings, nil
}

// namedType finds the generated type in a signature, such as `[]Line for "lines"` or `const State "on"`.
var namedType = regexp.MustCompile(`^(?:const |\*|\[]|map\[string]|eventcontract\.Nullable\[)*([\pL\pN_]+)`)

func typeIn(signature string) string {
	if match := namedType.FindStringSubmatch(signature); match != nil {
		return match[1]
	}
	return ""
}

// renaming returns a type's old and new name, if that is all that changed in a symbol's signature.
func renaming(name string, before, after map[string]plan.Symbol) (from, to string) {
	was, now := before[name].Signature, after[name].Signature
	from, to = typeIn(was), typeIn(now)
	_, declared := before[from]
	if _, kept := after[from]; !declared || kept || after[to].Signature != before[from].Signature || strings.Replace(was, from, to, 1) != now {
		return "", ""
	}
	return from, to
}
