package probe

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// field is a struct field that encoding/json writes.
type field struct {
	reflect.StructField
	name          string
	depth         int // twice the depth of embedding, less one if a tag names the field
	omitted       bool
	behindPointer bool // it is promoted from an embedded pointer, which may be nil
}

// fields applies the rules of encoding/json to a struct: of the fields with
// one name the shallowest wins, then the tagged one, and otherwise none.
func fields(t reflect.Type) []field {
	all := promoted(t, 0, false)
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		candidates := 0
		for _, other := range all {
			if other.name == f.name && other.depth <= f.depth {
				candidates++
			}
		}
		return candidates > 1
	})
}

func promoted(t reflect.Type, depth int, behindPointer bool) []field {
	var all []field
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch embedded := f.Anonymous && inner.Kind() == reflect.Struct; {
		case tag == "-", !f.IsExported() && !embedded:
		case embedded && name == "":
			all = append(all, promoted(inner, depth+2, behindPointer || inner != f.Type)...)
		default:
			omitted := hasOption(options, "omitempty") || hasOption(options, "omitzero")
			all = append(all, field{f, cmp.Or(name, f.Name), depth - min(len(name), 1), omitted, behindPointer})
		}
	}
	return all
}

func hasOption(tag, option string) bool { return slices.Contains(strings.Split(tag, ","), option) }

// structFields returns the fields that shadow others. The reflector visits them
// again at the end, because it uses the last field that has a name.
func structFields(t reflect.Type) []reflect.StructField {
	var hiding []reflect.StructField
	all := promoted(t, 0, false)
	for _, f := range fields(t) {
		if slices.ContainsFunc(all, func(other field) bool { return other.name == f.name && other.depth > f.depth }) {
			hiding = append(hiding, f.StructField)
		}
	}
	return hiding
}
