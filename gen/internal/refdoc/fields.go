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
	expanded map[*model.Type]string // the path at which each type's fields are listed
	visit    func(row fieldRow)
}

// fieldRow is a field at one path.
type fieldRow struct {
	field
	at       string // its path
	when     string // the condition under which it is there
	seeAlso  string
	revision int // the one that added it, or that last brought it back
	// key identifies the row in [catalog.Summary.Since]. Releases store it, so its form must not change.
	key string
}

func visitRows(m *model.Model, earlier []*model.Type, visit func(fieldRow)) {
	t := fieldTable{map[*model.Type]string{}, visit}
	t.expand(fieldsOf(m.Root), fieldRow{}, earlier)
}

// firstRevisions returns the revision that added each field of m, unless that is the first.
func firstRevisions(m *model.Model, releases []*model.Model) map[string]int {
	earlier := make([]*model.Type, len(releases))
	for i, r := range releases {
		earlier[i] = r.Root
	}
	since := map[string]int{}
	visitRows(m, earlier, func(row fieldRow) {
		if row.revision > 1 {
			since[row.key] = row.revision
		}
	})
	return since
}

// updatedRevisions is firstRevisions from the latest release alone, given its
// result for that release and the next number. It returns nil if m lists an
// existing field in a row that the release did not have.
func updatedRevisions(m, latest *model.Model, latestSince map[string]int, next int) map[string]int {
	listed := map[string]bool{}
	visitRows(latest, nil, func(row fieldRow) { listed[row.key] = true })
	since, complete := map[string]int{}, true
	visitRows(m, []*model.Type{latest.Root}, func(row fieldRow) {
		switch {
		case row.revision > 1:
			since[row.key] = next
		case !listed[row.key]:
			complete = false
		case latestSince[row.key] > 1:
			since[row.key] = latestSince[row.key]
		}
	})
	if !complete {
		return nil
	}
	return since
}

// fieldRows returns the path, type, presence, unit, first revision and meaning of each field.
func fieldRows(m *model.Model, since map[string]int) (rows [][]string) {
	visitRows(m, nil, func(row fieldRow) {
		required := ""
		if row.required {
			required = "yes"
		}
		schemas := row.constraints()
		rows = append(rows, []string{
			code(row.at), row.typeName(), required, text(annotations(schemas).Unit), strconv.Itoa(max(since[row.key], 1)),
			conditional(row.when, sentences(meaning(schemas), row.seeAlso)),
		})
	})
	return rows
}

// expand visits the rows of fields and of all below them. Earlier holds the type
// that each release has at their parent's path, or nil where it has none.
func (t *fieldTable) expand(fields []field, parent fieldRow, earlier []*model.Type) {
	fields = slices.DeleteFunc(fields, func(f field) bool {
		_, listed := t.expanded[f.owner]
		return listed
	})
	if len(fields) == 0 {
		return
	}
	for _, f := range fields {
		t.expanded[f.owner] = parent.at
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
			} else {
				since = len(earlier) + 1
			}
		}
		children := fieldsOf(f.Type)
		row := fieldRow{
			field: f, at: f.path(parent.at), when: cmp.Or(f.condition, parent.when), seeAlso: t.seeAlso(children),
			revision: since, key: f.path(parent.key),
		}
		if f.condition != "" {
			row.key += " (" + f.condition + ")"
		}
		t.visit(row)
		t.expand(children, row, below)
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
