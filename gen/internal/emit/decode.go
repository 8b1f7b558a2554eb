package emit

import (
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/golang"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/table"
)

func (c *codec) decodeMethod(t *golang.Type) {
	c.block(func() {
		switch t.Form {
		case model.Struct:
			c.readStruct(t)
		case model.Union:
			c.readUnion(t)
		case model.Wrapper:
			c.readUse(t.Elem, t.Elem.Holder(false), "v."+golang.WrapperField)
		default:
			c.readInline(t, "*v")
		}
	}, "\nfunc (v *%s) decode(r *wire.Reader)", t.Name)
}

func (c *codec) shape(t *golang.Type) {
	strangers := "wire.KeepUnknown"
	if t.Elem.Type != nil {
		strangers = "wire.ReportUnknown"
	} else if t.Closed {
		strangers = "wire.RefuseUnknown"
	}
	c.shapeOf("shape"+t.Name, strangers, t.Fields)
}

func (f *file) shapeOf(variable, strangers string, fields []*golang.Field) {
	list, width := strangers, 60
	for _, field := range fields {
		marked := table.Quote("?" + field.Member)
		if field.Required {
			marked = table.Quote("!" + field.Member)
		}
		if width += len(marked) + 2; width > 110 {
			marked, width = "\n"+marked, len(marked)
		}
		list += ", " + marked
	}
	f.line("\nvar %s = wire.NewShape(%s)", variable, list)
}

func (c *codec) readStruct(t *golang.Type) {
	if t.NonObject != nil {
		c.block(func() {
			c.read(t.NonObject, "v."+golang.NonObjectField)
			c.line("return")
		}, "if r.Kind() != wire.Object")
	}
	c.apply("r", t)
	c.line("var o wire.Cursor")
	c.block(func() {
		if t.Fields == nil && t.Elem.Type == nil {
			c.line("r.Skip()")
			return
		}
		c.block(func() { c.readMembers(t) }, "switch o.Member")
	}, "for r.Object(&o, shape%s); r.Next(&o);", t.Name)
	if t.KeepsUnknown() {
		c.line("v.unknown = r.Unknown(&o)")
	}
	c.check("r", t, "v")
}

func (c *codec) readMembers(t *golang.Type) {
	for i, f := range t.Fields {
		c.line("case %d:", i)
		if f.Name == "" {
			c.line("r.Refuse()")
		} else {
			c.readUse(f.Use, f.Holder(), expr("v."+f.Name))
		}
	}
	if t.Elem.Type == nil {
		return
	}
	c.line("case wire.UnknownMember:")
	if t.Keys != 0 {
		action := "r.KeepMember(&o)"
		if t.Closed {
			action = "r.Refuse()"
		}
		c.line("if !%s {\n%s\ncontinue\n}", allowsName(t, "r.Name()"), action)
	}
	c.line("if v.%s == nil {\nv.%[1]s = map[string]%s{}\n}", golang.ExtraField, t.Elem.Go())
	c.depth++
	c.readEntry(t.Elem, "v."+golang.ExtraField)
	c.depth--
}

func (c *codec) readUnion(t *golang.Type) {
	selector := "r.Kind()"
	if t.Tag != nil {
		selector = "r.Discriminator(" + table.Quote(*t.Tag) + ")"
	} else if t.Choice != 0 {
		selector = "r.MatchBranch(" + strconv.Itoa(int(t.Choice)) + ")"
	}
	c.block(func() {
		exhaustive := false
		for i, v := range t.Variants {
			switch {
			case v.Tags != nil:
				c.line("case %s:", quoteAll(v.Tags, ", "))
			case t.Choice != 0:
				c.line("case %d:", i)
			case v.Kinds != 0:
				c.line("case %s:", table.KindLiteral(v.Kinds, ", "))
			default:
				c.line("default:")
				exhaustive = true
			}
			c.readUse(golang.Use{Type: v.Type}, v.Holder(), expr("v."+v.Name))
		}
		if !exhaustive {
			c.line("default:\nr.Refuse()")
		}
	}, "switch %s", selector)
}

// readUse reads a value into its holder, which is zero.
func (c *codec) readUse(u golang.Use, holder golang.Holder, into expr) {
	value := func() {
		switch holder {
		case golang.Direct:
			c.read(u.Type, into)
		case golang.Pointer:
			c.readPointer(u.Type, into)
		case golang.ThreeState:
			c.readPointer(u.Type, into.field("Value"))
		}
	}
	switch {
	case holder == golang.ThreeState:
		c.block(value, "if %s = r.Null(); !%[1]s", into.field("Null"))
	case u.Nullable:
		c.block(value, "if !r.Null()")
	default:
		value()
	}
}

// slabs are the forms whose pointers the Reader allocates in bulk.
var slabs = map[model.Form]bool{model.Bool: true, model.Int: true, model.Float: true, model.String: true, model.Time: true}

func (c *codec) readPointer(t *golang.Type, into expr) {
	if !slabs[t.Form] || c.hasMethods(t) {
		c.line("%s = new(%s)", into, t.Go())
		c.read(t, "*"+into)
		return
	}
	c.apply("r", t)
	value := "r.New" + scalarMethods[t.Form] + "(r." + scalarMethods[t.Form] + "())"
	if t.Name != "" {
		value = "(*" + t.Name + ")(" + value + ")"
	}
	c.line("%s = %s", into, value)
	c.checkRead(t, "*"+into)
}

func (c *codec) read(t *golang.Type, into expr) {
	if c.hasMethods(t) {
		c.line("%s(r)", into.field("decode"))
	} else {
		c.readInline(t, into)
	}
}

func (c *codec) readInline(t *golang.Type, into expr) {
	c.apply("r", t)
	c.depth++
	switch t.Form {
	case model.Null:
		c.line("r.Check(r.Null())")
	case model.Slice:
		c.readSlice(t, into)
	case model.Map:
		c.readMap(t, into)
	default:
		c.line("%s = %s", into, scalarValue(t))
	}
	c.depth--
	c.checkRead(t, into)
}

// scalarValue returns the expression that reads a scalar.
func scalarValue(t *golang.Type) string {
	value := "r." + scalarMethods[t.Form] + "()"
	if t.Name != "" {
		return t.Name + "(" + value + ")"
	}
	return value
}

func (c *codec) checkRead(t *golang.Type, v expr) {
	c.check("r", t, v)
	if t.Open {
		c.line("if !%s() {\nr.Learn(%s)\n}", v.field("Known"), v)
	}
}

func (c *codec) readSlice(t *golang.Type, into expr) {
	items, item := c.local("items"), c.local("item")
	if !slices.Contains(c.lists, t.Elem.Go()) {
		c.lists = append(c.lists, t.Elem.Go())
	}
	c.line("%s := lists%d.Start(r)", items, slices.Index(c.lists, t.Elem.Go())+1)
	c.block(func() {
		if t.Elem.Type.Form == model.Null {
			c.line("%s.Add(r)", items)
		} else {
			c.line("%s := %s.Add(r)", item, items)
		}
		c.readUse(t.Elem, t.Elem.Holder(false), "*"+item)
	}, "for more := r.Array(); more; more = r.More()")
	c.line("%s = %s.Slice()", into, items)
}

func (c *codec) readMap(t *golang.Type, into expr) {
	c.line("%s = %s{}", into, t.Go())
	c.line("var %s wire.Cursor", c.local("m"))
	c.block(func() {
		if t.Keys != 0 {
			c.line("r.Check(%s)", allowsName(t, "r.Name()"))
		}
		c.readEntry(t.Elem, into)
	}, "for r.Object(&%s, wire.MapShape); r.Next(&%[1]s);", c.local("m"))
}

func (c *codec) readEntry(u golang.Use, into expr) {
	name, value := c.local("name"), c.local("value")
	c.line("%s := r.Name()", name)
	if u.Type.Form != model.Null && u.Type.Form < model.Slice && !u.Nullable && !c.hasMethods(u.Type) {
		c.apply("r", u.Type)
		c.line("%s := %s", value, scalarValue(u.Type))
		c.checkRead(u.Type, value)
	} else {
		c.line("var %s %s", value, u.Go())
		c.readUse(u, u.Holder(false), value)
	}
	c.line("%s[%s] = %s", into.operand(), name, value)
}
