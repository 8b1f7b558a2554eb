package refdoc

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// fieldTable lists the fields of a payload at every depth. A type that is used in
// several places is expanded at the first, which keeps the table as small as the schema.
type fieldTable struct {
	rows     [][]string
	expanded map[*model.Type]string // the path at which each type's fields are listed
}

// fieldRows returns the path, type, presence, unit, first revision and meaning of each field.
func fieldRows(m *model.Model, releases []release) [][]string {
	earlier := make([]*model.Type, len(releases))
	for i, r := range releases {
		earlier[i] = r.model.Root
	}
	t := fieldTable{expanded: map[*model.Type]string{}}
	t.expand(fieldsOf(m.Root), "", "", earlier)
	return t.rows
}

// expand adds the rows of fields and of all below them. Earlier holds the type
// that each release has at their parent's path, or nil where it has none.
func (t *fieldTable) expand(fields []field, parent, condition string, earlier []*model.Type) {
	fields = slices.DeleteFunc(fields, func(f field) bool {
		_, listed := t.expanded[f.owner]
		return listed
	})
	if len(fields) == 0 {
		return
	}
	for _, f := range fields {
		t.expanded[f.owner] = parent
	}
	indexes := make([]fieldIndex, len(earlier))
	for i, old := range earlier {
		if old != nil {
			indexes[i] = indexFields(fieldsOf(old))
		}
	}
	for _, f := range fields {
		since, below := len(earlier)+1, make([]*model.Type, len(earlier)) // a field that no release has belongs to the next
		for i, index := range indexes {
			if old, found := index.find(f); found {
				since, below[i] = min(since, i+1), old.Type
			}
		}
		required := ""
		if f.required {
			required = "yes"
		}
		path, condition, children := f.path(parent), cmp.Or(f.condition, condition), fieldsOf(f.Type)
		schemas := f.constraints()
		t.rows = append(t.rows, []string{
			code(path), f.typeName(), required, text(annotations(schemas).Unit), strconv.Itoa(since),
			conditional(condition, sentences(meaning(schemas), t.seeAlso(children))),
		})
		t.expand(children, path, condition, below)
	}
}

// conditional puts a condition, which may be empty, before some sentences.
func conditional(condition, sentences string) string {
	switch {
	case condition == "":
		return sentences
	case sentences == "":
		return condition + "."
	}
	return condition + ": " + sentences
}

// seeAlso points to where any of the fields have been listed already.
func (t *fieldTable) seeAlso(fields []field) string {
	var paths []string
	for _, f := range fields {
		if path, listed := t.expanded[f.owner]; listed && !slices.Contains(paths, cmp.Or(path, "data")) {
			paths = append(paths, cmp.Or(path, "data"))
		}
	}
	if paths == nil {
		return ""
	}
	return "Has the fields of " + codes(paths) + "."
}
