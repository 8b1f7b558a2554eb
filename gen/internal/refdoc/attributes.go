package refdoc

import (
	"slices"

	"github.com/eventcontract/eventcontract/gen/internal/export"
	"github.com/eventcontract/eventcontract/gen/internal/model"
)

// attributeRows returns the name, type, presence and meaning of each attribute.
func attributeRows(m *model.Model) (rows [][]string) {
	for _, a := range export.Attributes(m) {
		presence := "optional"
		switch {
		case a.ReadOnly:
			presence = "never written"
		case a.Required:
			presence = "required"
		}
		place := model.At(a.Schemas...).Whole()
		rows = append(rows, []string{code(a.Name), typeName(kindsAt(place), place), presence, meaning(place.Always)})
	}
	return rows
}

// otherAttributes says which attributes a writer may add beyond the listed ones.
func otherAttributes(e model.Envelope) string {
	var patterns []string
	for _, p := range e.WritablePatterns {
		patterns = append(patterns, p.Source)
	}
	switch {
	case e.Unrestricted:
		return "Writers may add any extension attribute."
	case patterns != nil:
		return "Writers may add attributes whose names match " + codes(patterns) + "."
	}
	return ""
}

// timeMeaning says what the attribute "time" stands for.
func timeMeaning(e model.Envelope) string {
	meaning := ""
	for _, n := range slices.Concat(e.Schemas.Always, e.Schemas.Member("time").Whole().Always) {
		if n.Time != "" {
			meaning = n.Time // the version's own profile comes last
		}
	}
	switch meaning {
	case "emitted":
		return "`time` is when the event was emitted, which may be later than the fact that it reports."
	case "occurred":
		return "`time` is when the fact happened, however much later the event was sent."
	}
	return "The profile does not say whether `time` is when the fact happened or when the event was emitted."
}
