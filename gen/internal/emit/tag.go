package emit

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/table"
)

// A union's tag is written even where the schema does not require it, because
// readers in other languages select the branch by it. A union that was read
// without its tag remembers that, so that it is written back as it came.

// hasDefaultTags reports whether a union has the hidden field that remembers a missing tag.
func hasDefaultTags(t *golang.Type) bool {
	return slices.ContainsFunc(t.Variants, func(v *golang.Variant) bool { return v.DefaultTag != "" })
}

// defaultTag returns a variant's tag field, and the name of the constant that is written if that is unset.
func defaultTag(t *golang.Type, v *golang.Variant) (field, constant string) {
	f := v.Type.FieldOf(v.Type.Field(*t.OptionalTag))
	i := slices.IndexFunc(f.Type.Enum, func(c golang.Constant) bool { return c.Value == v.DefaultTag })
	return f.Name, f.Type.Enum[i].Name
}

// defaultTagNote returns the sentence for a variant's doc comment, or "".
func defaultTagNote(t *golang.Type, v *golang.Variant) string {
	if v.DefaultTag == "" {
		return ""
	}
	field, constant := defaultTag(t, v)
	return "If its " + field + " is unset, [" + constant + "] is written."
}

// matchBranch returns the expression for the index of the variant that the next value belongs to.
func (c *codec) matchBranch(t *golang.Type) string {
	arguments := "rules, " + c.rule(t.Choice, "Branches")
	if t.OptionalTag == nil {
		return "r.MatchBranch(" + arguments + ")"
	}
	arguments += ", " + table.Quote(*t.OptionalTag)
	for _, v := range t.Variants {
		if !v.Remainder { // It comes last, and no tag selects it.
			arguments += ", " + table.Quote(v.TagHint)
		}
	}
	return "r.MatchTaggedBranch(" + arguments + ")"
}

// noteMissingTag follows the code that reads a variant.
func (c *codec) noteMissingTag(t *golang.Type, v *golang.Variant) {
	if v.DefaultTag != "" {
		field, _ := defaultTag(t, v)
		c.line("if v.%s.%s == nil {\nv.untagged = %q\n}", v.Name, field, v.Name)
	}
}

// writeWithTag writes a variant that has a default tag. It leaves the caller's value as it is.
func (c *codec) writeWithTag(t *golang.Type, v *golang.Variant) {
	field, constant := defaultTag(t, v)
	c.outOfRecursiveFrame(func() {
		c.line("variant := *v.%s", v.Name)
		c.line("if variant.%s == nil && v.untagged != %q {\nvariant.%[1]s = new(%[3]s)\n}", field, v.Name, constant)
		c.write(v.Type, "variant")
	})
}
