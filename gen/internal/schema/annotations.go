package schema

import (
	"go/token"
	"slices"
)

// annotate reads a keyword if it is an annotation. It does so in every draft,
// and beside a $ref too. One of the wrong type is passed over if it only
// documents; those that decide what is generated must be right.
func (a *Annotations) annotate(m Member) error {
	v := m.Value
	text, _ := v.Text()
	want := func(ok bool, what string) error {
		if ok {
			return nil
		}
		return Errorf(v.Pos, "%s must be %s", m.Name, what)
	}
	flag := func(field *bool) error {
		*field = v.IsTrue()
		return want(*field || v.Raw == "false", "true or false")
	}
	switch m.Name {
	case "title":
		a.Title = text
	case "description":
		a.Description = text
	case "default":
		a.Default = v.JSON()
	case "examples":
		for _, item := range v.Items {
			a.Examples = append(a.Examples, item.JSON())
		}
	case "deprecated":
		a.Deprecated = v.IsTrue() || text != ""
	case "readOnly":
		return flag(&a.ReadOnly)
	case "x-open-enum":
		return flag(&a.OpenEnum)
	case "x-open-union":
		return flag(&a.OpenUnion)
	case "x-tenant":
		return flag(&a.Tenant)
	case "x-key":
		for _, item := range v.Items {
			if name, ok := item.Text(); ok && !slices.Contains(a.Key, name) {
				a.Key = append(a.Key, name)
			}
		}
		return want(len(a.Key) > 0 && len(a.Key) == len(v.Items), `an array of distinct member names, such as ["id"]`)
	case "x-unit":
		a.Unit = text
		return want(text != "", `the name of a unit, such as "ms"`)
	case "x-time":
		a.Time = text
		return want(text == "emitted" || text == "occurred", `"emitted" or "occurred"`)
	case "x-go-name":
		a.GoName = text
		return want(token.IsIdentifier(text) && token.IsExported(text), `an exported Go name, such as "OrderID"`)
	case "x-go-type":
		a.GoType = text
		return want(text == "uint64" || text == "json.Number", `"uint64" or "json.Number"`)
	}
	return nil
}
