package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Break is one cause of incompatibility in one version, however many earlier
// revisions it affects. It holds on to none of their schemas.
type Break struct {
	Version catalog.ID

	finding finding.Finding // against the latest revision that it affects, without advice
	against string          // such as "release 1, origin/main"
	advice  string
	shared  bool // its place is outside the version's folder
	// untolerated is the word whose removal from "tolerate" causes the break, or "".
	untolerated string
}

// cause identifies an edit by its place in the working files.
type cause struct {
	pos                   schema.Pos
	rule, keyword, within string
}

// mergeRevisions makes one Break of the violations that have the same cause. They are in the order of their baselines.
func mergeRevisions(h history, violations []violation) []*Break {
	// The policy may check an edit in both directions against one release, and in only one against another.
	bothDirections := map[cause]string{}
	for _, v := range violations {
		if v.Change.Forward && v.Change.Replay {
			bothDirections[v.place()] = v.Rule
		}
	}
	var order []cause
	groups := map[cause][]violation{}
	for _, v := range violations {
		key := v.place()
		if key.rule = v.Rule; v.Change.Forward != v.Change.Replay && bothDirections[v.place()] != "" {
			key.rule = bothDirections[v.place()]
		}
		switch {
		case isSourceChange(v.Change):
			key.within = v.Change.Origin
		case v.Change.Kind == finding.MemberAdded: // it stands at the first of the members that each baseline lacks
			key.pos, key.within = schema.Pos{}, path.Dir(key.within)
		}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], v)
	}
	breaks := make([]*Break, len(order))
	for i, key := range order {
		group := groups[key]
		shown := slices.MaxFunc(group, func(a, b violation) int {
			return cmp.Or(a.severity()-b.severity(), a.against.number-b.against.number)
		})
		s := situationOf(h, group, shown)
		breaks[i] = &Break{
			Version: h.ID, finding: shown.Finding, against: describeBaselines(group), advice: s.advise(shown.Finding),
			shared: !strings.HasPrefix(shown.Pos.File, h.Dir+"/"), untolerated: s.untolerated(shown.Change),
		}
	}
	return breaks
}

// place returns the cause of a violation without its rule.
func (v violation) place() cause {
	return cause{pos: v.Pos, keyword: v.Change.Keyword, within: eventPointer(v.Change)}
}

// severity ranks a break of both directions over any other failure, and that over a warning.
func (v violation) severity() int {
	switch {
	case v.Warning:
		return 0
	case v.Change.Forward && v.Change.Replay:
		return 2
	}
	return 1
}

// describeBaselines lists what a group of violations is against, as in "release 1 to release 3, origin/main".
func describeBaselines(group []violation) string {
	var numbers []int
	var refs, parts []string
	for _, v := range group {
		if v.against.ref == "" {
			numbers = append(numbers, v.against.number)
		} else {
			refs = append(refs, v.against.ref)
		}
	}
	for numbers = slices.Compact(numbers); len(numbers) > 0; {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		if run > 2 {
			parts, numbers = append(parts, fmt.Sprintf("release %d to release %d", numbers[0], numbers[run-1])), numbers[run:]
		} else {
			parts, numbers = append(parts, fmt.Sprintf("release %d", numbers[0])), numbers[1:]
		}
	}
	return strings.Join(append(parts, slices.Compact(refs)...), ", ")
}

// Findings turns breaks into findings. An edit to a shared file is one finding
// that names all the versions which it breaks.
func Findings(breaks []*Break) []finding.Finding {
	var groups [][]*Break
	index := map[cause]int{}
	for _, b := range breaks {
		key := b.sharedCause()
		i, seen := index[key]
		if !seen {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], b)
	}
	findings := make([]finding.Finding, len(groups))
	for i, group := range groups {
		first, subject := group[0], ""
		var others []string
		for _, b := range group {
			if b.Version != first.Version {
				others = append(others, b.Version.String())
			}
		}
		if first.shared || others != nil { // a shared file does not tell whom it breaks
			subject = first.Version.String() + " "
		}
		findings[i] = first.finding
		findings[i].Message = fmt.Sprintf("%sagainst %s: %s; %s", subject, first.against, first.finding.Message, first.advice)
		if more := len(group) - 1 - len(others); first.untolerated != "" && more > 0 {
			findings[i].Message += fmt.Sprintf(". The setting decides this in %d places", more+1)
		}
		if others != nil {
			findings[i].Message += ". The same edit affects " + strings.Join(slices.Compact(others), ", ")
		}
	}
	return findings
}

// sharedCause is equal for breaks that come from one edit. The path to a shared
// definition differs from event to event, so only a member's own name counts.
func (b *Break) sharedCause() cause {
	if b.untolerated != "" {
		return cause{keyword: "tolerate", within: b.untolerated}
	}
	f, c := b.finding, b.finding.Change
	key := cause{f.Pos, f.Rule, c.Keyword, fmt.Sprint(f.Warning, c.Kind, c.New, c.Values)}
	switch {
	case c.Kind == finding.GoNameGone:
		_, member, _ := strings.Cut(c.Origin, ".")
		key.within += member
	case c.Kind == finding.GoTypeChanged: // each package has its own names for the types
		key.within = fmt.Sprint(f.Warning)
	case c.Kind == finding.ExampleRefused, c.Kind == finding.Undecided:
		key.within += c.Pointer
	case c.Values == nil && slices.Contains([]finding.ChangeKind{finding.MemberAdded, finding.MadeOptional, finding.MadeRequired, finding.Removed}, c.Kind):
		key.within += path.Base(c.Pointer)
	}
	if f.Pos.Line == 1 && f.Pos.Col == 1 && !b.shared { // findings with no better place gather here
		key.within += c.Origin + c.Pointer
	}
	return key
}

// acceptance returns the record of a version's breaks, or nil if it has none.
func acceptance(breaks []*Break, reason string) *catalog.Acceptance {
	record := &catalog.Acceptance{Reason: reason}
	for _, b := range breaks {
		if f := b.finding; !f.Warning {
			record.Findings = append(record.Findings, catalog.AcceptedFinding{
				Rule: f.Rule, Against: b.against, Pointer: eventPointer(f.Change), Message: f.Message, Replay: f.Change.Replay,
			})
		}
	}
	if record.Findings == nil {
		return nil
	}
	return record
}
