package refdoc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// field is a member, the items of an array or the values of a map, as a row of a page shows it.
type field struct {
	model.Use
	step      string      // what it adds to its parent's path: ".name", "[]" or ".*"
	condition string      // the variant of a union that has it, such as "If `kind` is `"card"`"
	owner     *model.Type // the struct, slice or map that has it
	schemas   model.Place
	required  bool
}

var plainName = regexp.MustCompile(`^[\pL\pN_$@+-]+$`)

func (f field) path(parent string) string {
	if parent == "" {
		return strings.TrimPrefix(f.step, ".")
	}
	return parent + f.step
}

// fieldsOf returns the direct fields of a type. Those of a union are the fields of its variants.
func fieldsOf(t *model.Type) (fields []field) {
	switch t.Form {
	case model.Wrapper:
		return fieldsOf(t.Elem.Type)
	case model.Union:
		return unionFields(t)
	default:
	}
	for _, f := range t.Fields {
		step := "." + f.Member
		if !plainName.MatchString(f.Member) {
			step = "." + string(jsonvalue.Quote(f.Member))
		}
		fields = append(fields, field{Use: f.Use, step: step, owner: t, schemas: f.Schemas, required: f.Required})
	}
	switch elem := t.Elem.Type; {
	case elem == nil || elem.Form == model.Raw && len(rules(elem.Schemas.Always)) == 0:
	case t.Form == model.Slice && t.Schemas.Prefix() == 0:
		fields = append(fields, field{Use: t.Elem, step: "[]", owner: t, schemas: t.Schemas.Item(0)})
	case t.Form == model.Slice:
		fields = append(fields, field{Use: t.Elem, step: "[]", owner: t, schemas: elem.Schemas})
	default:
		fields = append(fields, field{Use: t.Elem, step: ".*", owner: t, schemas: elem.Schemas})
	}
	return fields
}

// unionFields lists a member that all variants share once, and every other field with its variant's condition.
func unionFields(t *model.Type) (fields []field) {
	var objects []*model.Type
	for _, v := range t.Variants {
		if v.Type.Form == model.Struct {
			objects = append(objects, v.Type)
		}
	}
	shared := map[string]bool{}
	for i, v := range t.Variants {
		for j, f := range fieldsOf(v.Type) {
			isShared, known := shared[f.step]
			if !known && v.Type.Form == model.Struct && j < len(v.Type.Fields) {
				isShared = len(objects) > 1 && sharedByAll(objects, v.Type.Fields[j])
				shared[f.step] = isShared
			}
			switch {
			case isShared && known:
				continue
			case isShared:
				f.owner = t
			case f.condition == "":
				f.condition = variantCondition(t, i)
			}
			fields = append(fields, f)
		}
	}
	return fields
}

func sharedByAll(structs []*model.Type, f *model.Field) bool {
	return !slices.ContainsFunc(structs, func(t *model.Type) bool {
		other := t.Field(f.Member)
		return other == nil || other.Required != f.Required || !slices.Equal(other.Schemas.Always, f.Schemas.Always)
	})
}

// variantCondition says when a variant applies. It is empty if the variant's JSON type says so.
func variantCondition(t *model.Type, i int) string {
	switch v := t.Variants[i]; {
	case t.Tag != nil && v.Tags != nil:
		tags := make([]string, len(v.Tags))
		for i, tag := range v.Tags {
			tags[i] = code(string(jsonvalue.Quote(tag)))
		}
		return fmt.Sprintf("If %s is %s", code(*t.Tag), strings.Join(tags, " or "))
	case t.Tag != nil:
		return fmt.Sprintf("If %s has any other value", code(*t.Tag))
	case t.Choice != 0:
		return fmt.Sprintf("In alternative %d", i+1)
	}
	return ""
}

// fieldIndex finds the fields of a type in another revision.
type fieldIndex map[string][]field

func indexFields(fields []field) fieldIndex {
	index := fieldIndex{}
	for _, f := range fields {
		index[f.step] = append(index[f.step], f)
	}
	return index
}

// find returns the field with the same step and condition. A field with no condition matches under any.
func (index fieldIndex) find(f field) (field, bool) {
	for _, other := range index[f.step] {
		if other.condition == f.condition || other.condition == "" || f.condition == "" {
			return other, true
		}
	}
	return field{}, false
}
