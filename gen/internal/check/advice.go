package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// The usual conditions under which a break is safe to accept.
const (
	readersFirst = "every reader will be upgraded before a writer sends such a value"
	noneStored   = "no stored message has such a value and no writer still sends one"
)

// situation is what the way out of a break depends on, besides the edit itself.
type situation struct {
	policy     catalog.Policy
	policyFile string
	successor  string // the next major version, as advice names it
	nextNumber string // the number of the next release, as advice names it

	// clearFrom is the first release that the edit does not break, if it breaks
	// only earlier ones. Otherwise it is 0.
	clearFrom  int
	unreleased bool // the version has no release, and the edit breaks a git revision
	gitOnly    bool // the edit breaks a git revision, and no release
	reused     bool // a removed name has come back

	tolerated model.Tolerance // by the readers of the revision that the finding shows
}

func situationOf(h history, group []violation, shown violation) situation {
	next := h.ID
	next.Major++
	s := situation{
		policy: h.Policy, policyFile: path.Join(h.Dir, catalog.PolicyFile), successor: next.String(),
		nextNumber: fmt.Sprint(len(h.releases) + 1), unreleased: len(h.releases) == 0, gitOnly: true, tolerated: shown.against.Policy.Tolerance,
	}
	lastBroken := group[0].against.number - 1
	for _, v := range group {
		s.reused, s.gitOnly = s.reused || v.reused, s.gitOnly && v.against.ref != ""
		if c := v.Change; !c.Deprecated || c.Forward || c.Replay || c.Kind == finding.GoTypeChanged {
			lastBroken = max(lastBroken, v.against.number)
		}
	}
	if !s.gitOnly && lastBroken < len(h.releases) {
		s.clearFrom = lastBroken + 1
	}
	return s
}

// advise returns the cheapest safe way out of a break, followed by the more expensive ones.
func (s situation) advise(f finding.Finding) string {
	c := f.Change
	switch {
	case f.Warning:
		return "the policy allows the edit, so update the code that uses it"
	case s.unreleased:
		return fmt.Sprintf(`if nobody uses this version yet, set "draft": true in %s; otherwise undo the edit, or make it in %s`, s.policyFile, s.successor)
	case s.untolerated(c) != "":
		return fmt.Sprintf(`put %q back in "tolerate", or %s`, s.untolerated(c), s.acceptIf(noneStored))
	case s.clearFrom > 0 && s.reused && c.Replay:
		return "the name was removed, and old messages may still hold it: choose another name, or " + s.retireOld(c)
	case s.clearFrom > 0:
		return s.retireOld(c)
	}
	return cmp.Or(s.twoSteps(c), s.inPlace(c))
}

// untolerated returns the word whose removal from the "tolerate" setting causes a change, or "".
func (s situation) untolerated(c *finding.Change) string {
	switch {
	case c.Kind == finding.ObjectClosed && s.tolerated.Members && !s.policy.Tolerance.Members:
		return catalog.TolerateMembers
	case c.Keyword == "x-open-enum" && s.tolerated.EnumValues && !s.policy.Tolerance.EnumValues:
		return catalog.TolerateEnumValues
	}
	return ""
}

// retireOld is the advice for an edit that breaks only releases before clearFrom.
func (s situation) retireOld(c *finding.Change) string {
	who, settings := "reader", fmt.Sprintf(`"oldestReader": %d`, s.clearFrom)
	oldMessages := c.Replay && (s.reused || s.policy.ChecksReplay(s.clearFrom-1))
	switch writer := fmt.Sprintf(`"oldestWriter": %d`, s.clearFrom); {
	case oldMessages && c.Forward && s.policy.ChecksForward(s.clearFrom-1):
		who, settings = "reader and no message", settings+" and "+writer
	case oldMessages:
		who, settings = "message", writer
	}
	return fmt.Sprintf("once no %s from before release %d remains, set %s in %s", who, s.clearFrom, settings, s.policyFile)
}

// twoSteps is the advice for an edit that an earlier release can prepare for, and "" for any other.
func (s situation) twoSteps(c *finding.Change) string {
	then := fmt.Sprintf(`and release that; once every reader has it, set "oldestReader": %s in %s and`, s.nextNumber, s.policyFile)
	switch {
	case c.Replay && c.Kind != finding.Removed: // no new reader can be prepared for refusing old messages
		return ""
	case isTolerated(c, s.tolerated):
		return `"tolerate" leaves this place closed, because it decides what a union, a condition or an allOf matches; ` + s.acceptIf(readersFirst)
	case isTolerated(c, s.policy.Tolerance):
		return fmt.Sprintf(`the released readers do not tolerate this: first keep the "tolerate" setting without this edit, %s make the edit`, then)
	case c.Kind == finding.EnumValueAdded:
		return fmt.Sprintf(`first mark the enum "x-open-enum": true (or set "tolerate": [%q]) %s add the value`, catalog.TolerateEnumValues, then)
	case c.Kind == finding.MemberAdded:
		return fmt.Sprintf(`first open the object (or set "tolerate": [%q]) %s add the member`, catalog.TolerateMembers, then)
	case c.Kind == finding.BranchAdded:
		return fmt.Sprintf(`first mark the union "x-open-union": true %s add the branch`, then)
	case c.Kind != finding.Removed || c.Deprecated:
		return ""
	case c.RenamedFrom != "":
		return "keep it, and add the new name as an optional member, or " + s.acceptIf("the old name was a mistake")
	case c.Forward || c.Replay: // the member is required, or its object is closed
		return `keep it with "deprecated": true, or ` + s.acceptIf("nobody relies on it")
	case c.Keyword == "readOnly":
		return `mark it "deprecated": true instead, or ` + s.acceptIf("no producer sets it")
	}
	deprecate := `first keep it with "deprecated": true`
	if c.Values != nil {
		deprecate = fmt.Sprintf(`first write the enum as a "oneOf" of constants that has {"const": %s, "deprecated": true}`, c.Values[0])
	}
	if s.policy.Compatibility == catalog.Backward {
		return deprecate + " and release that, then remove it"
	}
	return fmt.Sprintf("%s %s remove it", deprecate, then)
}

// isTolerated reports whether a change is of a kind that a tolerance is meant to allow.
func isTolerated(c *finding.Change, t model.Tolerance) bool {
	return c.Kind == finding.EnumValueAdded && t.EnumValues || c.Kind == finding.MemberAdded && t.Members
}

// inPlace is the advice for an edit that no sequence of releases makes safe.
func (s situation) inPlace(c *finding.Change) string {
	switch {
	case c.Keyword == keywordEventName:
		return "restore typePrefix and the folder's name, or " + s.acceptIf("no consumer relies on business keys")
	case c.Keyword == keywordEventType:
		return "restore it, or " + s.acceptIf("nobody uses the old type")
	case c.Kind == finding.Removed && (c.Forward || c.Replay):
		return "keep it, or " + s.acceptIf("nobody relies on it")
	case c.Kind == finding.Removed:
		return fmt.Sprintf(`once no reader from before its deprecation remains, set "oldestReader" in %s`, s.policyFile)
	case c.Kind == finding.GoNameGone && c.New == "":
		return "restore what it was generated from, or " + s.acceptIf("no Go code uses it")
	case c.Kind == finding.GoNameGone:
		return "keep the old name with x-go-name, or " + s.acceptIf("its Go callers can be updated")
	case c.Kind == finding.GoTypeChanged:
		return "keep the old Go type, or " + s.acceptIf("its Go callers can be updated")
	case c.Kind == finding.MeaningChanged:
		return "restore it and add a new member instead, or " + s.acceptIf("the old annotation was a mistake")
	case c.Kind == finding.Undecided:
		return "make the edit in smaller steps, or " + s.acceptIf("you have verified it yourself")
	case c.Kind == finding.MadeRequired:
		return "leave it optional, or " + s.acceptIf("every stored message has it and every writer sends it")
	case c.Kind == finding.MadeOptional:
		return "keep it required, or " + s.acceptIf("every reader will be upgraded before a writer omits it")
	case c.Kind == finding.ObjectClosed && s.policy.Tolerance.Members:
		return "leave the object open, or " + s.acceptIf(noneStored)
	case c.Kind == finding.ObjectClosed:
		return `leave the object open, or set "tolerate": ["members"] so that this binds only writers`
	case c.Replay && c.Values != nil && (c.Keyword == "additionalProperties" || c.Keyword == "unevaluatedProperties"):
		return "open the object, so that old messages which have the member are still read, or " + s.acceptIf(noneStored)
	case c.Keyword == "x-open-enum" || c.Keyword == "x-open-union":
		return "leave it open, or " + s.acceptIf(noneStored)
	case c.Kind == finding.ExampleRefused:
		return "allow such events again, or " + s.acceptIf("no real event looks like that example")
	case slices.Contains([]string{"enum", "const"}, c.Keyword) && c.Replay:
		return "keep the old values, or " + s.acceptIf(noneStored)
	case c.Kind == finding.TypeChanged && c.Forward && c.Replay:
		return "add a new member with the new type and deprecate this one, or " + s.acceptIf("the old type was a mistake")
	case c.Replay && c.Forward:
		return s.acceptIf("readers and writers can switch at the same time, with no stored message of the old kind")
	case c.Replay:
		return s.acceptIf(noneStored)
	}
	return s.acceptIf(readersFirst) + `. If readers are always upgraded first, set "compatibility": "backward"`
}

func (s situation) acceptIf(condition string) string {
	command := `release --accept "reason"`
	if s.gitOnly {
		command += " with the same --against"
	}
	return fmt.Sprintf("if %s, run %s; otherwise make the edit in %s", condition, command, s.successor)
}
