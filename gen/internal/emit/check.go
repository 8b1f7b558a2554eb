package emit

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// expr is an addressable Go expression.
type expr string

// operand returns the expression in a form that an index or selector may follow.
func (e expr) operand() expr {
	if e[0] == '*' {
		return "(" + e + ")"
	}
	return e
}

// receiver returns the expression for a field or method, which see through one pointer.
func (e expr) receiver() expr {
	if e[0] == '*' {
		return e[1:].operand()
	}
	return e
}

func (e expr) field(name string) expr { return e.receiver() + "." + expr(name) }

// basic converts a value of a named scalar type to the built-in one.
func (e expr) basic(t *golang.Type) expr {
	if t.Name == "" {
		return e
	}
	return expr(t.Underlying()) + "(" + e + ")"
}

// codec prints the methods that read and write one package's types.
type codec struct {
	file
	pkg       *golang.Package
	claimants map[*golang.Type]bool // the types that hold a value marked x-tenant
	lists     []string              // the item types that have a wire.Lists
	depth     int                   // of the loops around the code being printed
}

// local returns a variable name that no enclosing loop has.
func (c *codec) local(name string) expr {
	if c.depth > 1 {
		name += strconv.Itoa(c.depth)
	}
	return expr(name)
}

// hasMethods reports whether a type is read and written by methods of its own.
func (c *codec) hasMethods(t *golang.Type) bool {
	return t == c.pkg.Root || t.Name != "" && t.Form >= model.Slice
}

// scalarMethods are the methods of wire.Reader and wire.Writer for each scalar form.
var scalarMethods = [...]string{
	model.Raw: "Raw", model.Bool: "Bool", model.Int: "Int", model.Uint: "Uint", model.Float: "Float",
	model.Number: "Number", model.String: "String", model.Time: "Time",
}

// apply leaves the next value to the interpreter too. The side is "r" or "w".
func (c *codec) apply(side string, t *golang.Type) {
	if t.Residual != 0 {
		c.line("%s.Validate(%d)", side, t.Residual)
	}
}

// check prints the compiled keywords, the same for a value just read or just written.
func (c *codec) check(side string, t *golang.Type, v expr) {
	conditions := strings.Join(c.conditions(t, v), " && ")
	switch {
	case t.Numeric != 0 && (t.Inexact || conditions == ""):
		c.line("%s.CheckNumber(false, %d)", side, t.Numeric)
	case t.Numeric != 0:
		c.line("%s.CheckNumber(%s, %d)", side, conditions, t.Numeric)
	case conditions != "":
		c.line("%s.Check(%s)", side, conditions)
	}
}

func (c *codec) conditions(t *golang.Type, v expr) (all []string) {
	add := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	switch {
	case t.Enum != nil && !t.Open:
		add("%s()", v.field("Known"))
	case t.Only != nil && *t.Only:
		add("%s", v)
	case t.Only != nil:
		add("!%s", v)
	}
	for _, bound := range t.Bounds {
		add("%s %s %s", v, bound.Op, bound.Value)
	}
	if t.Step != "" {
		add("%s%%%s == 0", v, t.Step)
	}
	switch size := t.Size; {
	case t.Form == model.String && size.HasMax:
		add("wire.HasLength(%s, %d, %d)", v.basic(t), size.Min, size.Max)
	case t.Form == model.String && size.Min > 1:
		add("wire.HasMinLength(%s, %d)", v.basic(t), size.Min)
	default:
		if size.Min > 0 {
			add("len(%s) >= %d", v, size.Min)
		}
		if size.HasMax {
			add("len(%s) <= %d", v, size.Max)
		}
	}
	for _, format := range t.Formats {
		add("%#v.Valid(%s)", format, v.basic(t))
	}
	for _, pattern := range t.Patterns {
		add("%s.Match(%s)", c.pkg.Table.Variable(pattern), v.basic(t))
	}
	if t.Distinct {
		add("wire.UniqueItems(%s)", v)
	}
	if !t.Presence.Always() {
		add("%s", presence(t, t.Presence, v))
	}
	return all
}

func presence(t *golang.Type, p model.Presence, v expr) string {
	of := make([]string, len(p.Of))
	for i, operand := range p.Of {
		if of[i] = presence(t, operand, v); p.Op == model.All && operand.Op == model.Any {
			of[i] = "(" + of[i] + ")"
		}
	}
	switch {
	case p.Op == model.Has:
		return isSet(t.FieldOf(p.Field), v, "!%s.IsZero()", "%s != nil")
	case p.Op == model.Not && p.Of[0].Op == model.Has:
		return isSet(t.FieldOf(p.Of[0].Field), v, "%s.IsZero()", "%s == nil")
	case p.Op == model.Not:
		return "!" + of[0]
	case p.Op == model.One:
		return "wire.ExactlyOne(" + strings.Join(of, ", ") + ")"
	case p.Op == model.Any:
		return cmp.Or(strings.Join(of, " || "), "false")
	}
	return cmp.Or(strings.Join(of, " && "), "true")
}

// isSet fills in the one of two tests that suits how a field is held.
func isSet(f *golang.Field, v expr, threeState, other string) string {
	if f.Holder() == golang.ThreeState {
		return fmt.Sprintf(threeState, v.field(f.Name))
	}
	return fmt.Sprintf(other, v.field(f.Name))
}

// allowsName returns the condition on a map's key.
func allowsName(t *golang.Type, name expr) string {
	if t.Keys == 0 {
		return "true"
	}
	return fmt.Sprintf("rules.AcceptsString(%d, %s)", t.Keys, name)
}
