package plan

import (
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Symbol is something that Go callers of a generated package can name.
type Symbol struct {
	Signature string
	Pos       schema.Pos
}

// API returns the symbols that depend on the schemas, by names such as "Data"
// and "Data.ID". Callers keep working as long as none goes or changes.
func (p *Plan) API() map[string]Symbol {
	api := map[string]Symbol{}
	for _, a := range p.Profile.Attributes {
		if a.Constant != "" {
			api[a.Constant] = Symbol{"const " + strconv.Quote(a.Name), a.Pos}
		}
	}
	for _, t := range p.Types {
		api[t.Name] = Symbol{t.Underlying(), t.Pos}
		add := func(name, signature string) { api[t.Name+"."+name] = Symbol{signature, t.Pos} }
		for _, c := range t.Enum {
			api[c.Name] = Symbol{"const " + t.Name + " " + strconv.Quote(c.Value), t.Pos}
		}
		for _, f := range t.Fields {
			if f.Name != "" {
				api[t.Name+"."+f.Name] = Symbol{f.Go() + " for " + strconv.Quote(f.Member), f.Pos}
			}
		}
		for _, v := range t.Variants {
			add(v.Name, v.Go())
		}
		switch {
		case t.Enum != nil:
			add("Known", "method")
		case t.Form == Wrapper:
			add(WrapperField, t.Elem.Go())
		case t.Form == Struct && t.Elem.Type != nil:
			add(ExtraField, "map[string]"+t.Elem.Go())
		}
		if t.KeepsUnknown() {
			add("UnknownMembers", "method")
		}
		if t.Other != nil {
			add(OtherField, t.Other.Go())
		}
	}
	return api
}

// KeepsUnknown reports whether the type is a struct that may be read with
// members for which it has neither a field nor a map.
func (t *Type) KeepsUnknown() bool {
	return t.Form == Struct && !t.Closed && (t.Elem.Type == nil || t.Keys != 0)
}
