package importer

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Dialect is the $schema of the files that this package makes.
const Dialect = "https://json-schema.org/draft/2020-12/schema"

// definition is a schema that a message starts at, or that a reference leads to.
type definition struct {
	value  *jsonvalue.Value
	name   string
	origin schema.Target // zero if it was not reached by a reference

	uses []*definition // those that it refers to
	err  error         // why it cannot be copied

	existing string      // its address below schemas/common, if it is there already
	users    int         // how many messages reach it
	shared   *SharedFile // set if it goes to schemas/common
}

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)
	// qualifier matches the package before a name, as in com.example.Order or order.placed.v1.Line.
	qualifier = regexp.MustCompile(`^(?:[a-z0-9][a-z0-9_-]*\.)+([A-Z])`)
)

// safeName returns a name that needs no escapes in a reference, and that suits a file.
func safeName(name string) string {
	name = qualifier.ReplaceAllString(name, "$1")
	if safe := notInName.ReplaceAllString(name, "_"); safe != name || strings.HasPrefix(name, ".") {
		return strings.Trim(safe, "_.-")
	}
	return name
}

// define returns the definition of a schema. A schema that is only a reference shares the definition of its target.
func (s *source) define(v *jsonvalue.Value, name string) *definition {
	if d := s.definitions[v]; d != nil {
		return d
	}
	d := &definition{value: v, name: cmp.Or(safeName(name), "Schema")}
	s.definitions[v] = d
	if inner, err := unwrapFormat(v); err == nil && inner.Len() == 1 && inner.Get("$ref").Str() != "" {
		// Follow fails on a cycle of references, and the conversion then reports any other error.
		if _, d.err = s.Follow(inner); d.err == nil {
			target, _ := s.Resolve(inner.Get("$ref"))
			s.definitions[v] = s.defineTarget(target)
			return s.definitions[v]
		}
		if isBuiltIn(inner.Get("$ref").Str()) {
			d.err = nil
		}
	}
	s.discovered = append(s.discovered, d)
	return d
}

// defineNamed returns the definition of a schema, or nil if it has none. A schema with
// a type's name as its $id gets one, which it shares with the copies that TypeBox makes.
func (s *source) defineNamed(v *jsonvalue.Value) *definition {
	name := schema.NameInID(v)
	if name == "" || s.definitions[v] != nil {
		return s.definitions[v]
	}
	key := [2]string{v.Pos.File, v.Canonical()}
	if s.named[key] == nil {
		s.named[key] = s.define(v, name)
	}
	s.definitions[v] = s.named[key]
	return s.named[key]
}

// defineTarget returns the definition of what a reference leads to.
func (s *source) defineTarget(target schema.Target) *definition {
	if !target.IsDefinition() {
		s.defineNamed(target.Value)
	}
	known := s.definitions[target.Value] != nil
	d := s.define(target.Value, target.DefinitionName())
	if d.value != target.Value {
		// A component that refers to a file of its own gives that file's schema its name.
		if !known && strings.HasPrefix(target.Pointer, "/components/schemas/") && d.origin.Pointer == "" {
			d.name = cmp.Or(safeName(target.DefinitionName()), d.name)
		}
		return d
	}
	if d.origin.Value == nil {
		d.origin, d.err = target, cmp.Or(d.err, schema.CheckTarget(target.File, target.Pointer))
		if rel := catalog.Rel(s.commonDir, target.File.Path); filepath.IsLocal(rel) {
			d.existing = (&url.URL{Path: rel, Fragment: target.Pointer}).String()
		}
	}
	return d
}

// discover finds all the definitions, and then what each refers to. That takes
// two passes, since a part of one definition may turn out to be another.
func (s *source) discover() {
	for i := 0; i < len(s.discovered); i++ { //nolint:intrange // The list grows in the loop.
		if d := s.discovered[i]; d.existing == "" {
			_, _ = s.convert(d, func(*definition) string { return "" })
		}
	}
	for _, d := range s.discovered {
		if d.existing != "" {
			continue
		}
		_, err := s.convert(d, func(used *definition) string {
			d.uses = append(d.uses, used)
			return ""
		})
		d.err = cmp.Or(d.err, err)
	}
}

// reach returns the definitions that roots lead to, themselves included. It does not go beyond those for which stop is true.
func reach(stop func(*definition) bool, roots ...*definition) (all []*definition) {
	seen := map[*definition]bool{nil: true}
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if d := queue[0]; !seen[d] {
			if seen[d], all = true, append(all, d); stop == nil || !stop(d) {
				queue = append(queue, d.uses...)
			}
		}
	}
	return all
}

// assemble gives each message its files.
func (s *source) assemble() {
	s.discover()
	reached := make([][]*definition, len(s.Messages))
	for i, m := range s.Messages {
		reached[i] = reach(nil, m.payload, m.profile)
		for _, d := range reached[i] {
			m.Skipped = cmp.Or(m.Skipped, d.err)
		}
		for _, d := range reached[i] {
			if m.Skipped == nil {
				d.users++
			}
		}
	}
	s.share(slices.DeleteFunc(slices.Clone(s.discovered), func(d *definition) bool { return d.users < 2 || d.existing != "" }))
	for i, m := range s.Messages {
		if m.Skipped != nil {
			continue
		}
		m.Payload = withHeading(s.bundle(m.payload), m.title, m.description)
		if m.profile != nil {
			m.Profile = withHeading(s.bundle(m.profile), "", "")
		}
		for _, d := range reached[i] {
			if d.shared != nil {
				m.Shared = append(m.Shared, d.shared)
			}
		}
	}
	slices.SortStableFunc(s.Notes, func(a, b Note) int { return a.Pos.Compare(b.Pos) })
}

// commonAddress returns the reference to a definition from schemas/common, or "" if it is not there.
func (d *definition) commonAddress() string {
	if d.shared != nil {
		return d.shared.Name
	}
	return d.existing
}

// bundle returns the schema for a version's folder. Its $defs hold the definitions that are not shared.
func (s *source) bundle(root *definition) *jsonvalue.Value {
	isCommon := func(d *definition) bool { return d.commonAddress() != "" }
	local := slices.DeleteFunc(reach(isCommon, root)[1:], isCommon)
	names, taken := map[*definition]string{}, nameSet{}
	for _, d := range local {
		names[d] = taken.unused(d.name)
	}
	refer := func(d *definition) string {
		switch {
		case isCommon(d):
			return "../../../common/" + d.commonAddress()
		case d == root:
			return "#"
		}
		return "#/$defs/" + names[d]
	}
	if isCommon(root) {
		return jsonvalue.Object(jsonvalue.Field("$ref", jsonvalue.String(refer(root))))
	}
	bundled, _ := s.convert(root, refer) // discover has seen any error.
	var definitions []jsonvalue.Member
	for _, d := range local {
		copied, _ := s.convert(d, refer)
		definitions = append(definitions, jsonvalue.Field(names[d], copied))
	}
	if definitions == nil {
		return bundled
	}
	return at(bundled.Pos, bundled.With("$defs", jsonvalue.Object(definitions...)))
}

// withHeading returns a schema that starts with its dialect, title and description.
// The given title and description are the message's, and go before the schema's own.
func withHeading(v *jsonvalue.Value, title, description string) *jsonvalue.Value {
	if !v.IsObject() && !v.IsTrue() {
		return v
	}
	members := []jsonvalue.Member{jsonvalue.Field("$schema", jsonvalue.String(Dialect))}
	if title = cmp.Or(title, v.Get("title").Str()); title != "" {
		members = append(members, jsonvalue.Field("title", jsonvalue.String(title)))
	}
	if description = joinParagraphs(description, v.Get("description").Str()); description != "" {
		members = append(members, jsonvalue.Field("description", jsonvalue.String(description)))
	}
	return at(v.Pos, jsonvalue.Object(append(members, v.Without("title", "description").Members...)...))
}

// nameSet hands out names that differ in more than letter case, as file names must.
type nameSet map[string]int

// unused returns stem, or stem with a number if that is taken.
func (taken nameSet) unused(stem string) string {
	name, key := stem, strings.ToLower(stem)
	for taken[strings.ToLower(name)] > 0 {
		taken[key]++
		name = stem + strconv.Itoa(taken[key])
	}
	taken[strings.ToLower(name)]++
	return name
}
