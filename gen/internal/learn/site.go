package learn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/wire"
)

// site is the positions in a payload that the same schemas describe. A shared or
// recursive definition is one site, so its guesses rest on all of its uses.
type site struct {
	path  string // of the first such position
	whole model.Place

	alternatives []alternative              // those that allow an object
	tags         []string                   // the members that tell them apart
	objects      map[string]*declaredObject // by which alternatives match

	array model.Place // the alternatives that allow an array, combined
	items []*site     // by index; the last stands for all later items
}

// alternative is one choice of a branch in each union at a site.
type alternative struct {
	model.Place
	tags map[string][]string // the strings that each member with an enum may hold
}

// declaredObject is the objects at a site that match the same alternatives.
type declaredObject struct {
	path       string
	place      model.Place
	members    map[string]*site // the declared ones; nil until first seen
	undeclared shape
}

func (l *Learner) site(place model.Place, path string) *site {
	place = place.Dereferenced()
	var key strings.Builder
	for _, nodes := range [][]*schema.Node{place.Always, place.Conditional} {
		for _, n := range nodes {
			fmt.Fprintf(&key, "%p", n)
		}
		key.WriteByte('|')
	}
	if len(place.Nodes()) == 0 {
		key.WriteString(path) // Positions that have no schema have nothing in common.
	}
	if s := l.sites[key.String()]; s != nil {
		return s
	}
	s := &site{path: path, whole: place.Whole(), objects: map[string]*declaredObject{}}
	l.sites[key.String()] = s
	var arrays []model.Place
	for _, p := range place.Alternatives() {
		if allows(p, wire.Object) {
			s.alternatives = append(s.alternatives, alternative{p, stringEnums(p)})
		}
		if allows(p, wire.Array) {
			arrays = append(arrays, p)
		}
	}
	for _, a := range s.alternatives {
		for name := range a.tags {
			if len(s.alternatives) > 1 && !slices.Contains(s.tags, name) {
				s.tags = append(s.tags, name)
			}
		}
	}
	s.array = s.combine(arrays)
	s.items = make([]*site, s.array.Prefix()+1)
	return s
}

func allows(p model.Place, kind wire.Kind) bool {
	return !slices.ContainsFunc(p.Always, func(n *schema.Node) bool { return n.Never || n.Kinds&kind == 0 })
}

// stringEnums returns the string values of each member that has a closed enum.
func stringEnums(p model.Place) map[string][]string {
	enums := map[string][]string{}
	for _, name := range p.Names() {
		for _, n := range p.Member(name).Whole().Always {
			if n.Enum == nil || n.OpenEnum || enums[name] != nil {
				continue
			}
			for _, value := range n.Enum {
				var text string
				if json.Unmarshal(value, &text) == nil {
					enums[name] = append(enums[name], text)
				}
			}
		}
	}
	return enums
}

// combine returns the place of a value that matches at least one of the alternatives.
func (s *site) combine(alternatives []model.Place) (combined model.Place) {
	if len(alternatives) == 0 {
		return model.Place{Conditional: s.whole.Nodes()} // readers tolerate a value that the schema does not list
	}
	always, listed := map[*schema.Node]int{}, map[*schema.Node]bool{}
	for _, p := range alternatives {
		for _, n := range p.Always {
			always[n]++
		}
	}
	for _, p := range alternatives {
		for _, n := range p.Nodes() {
			switch {
			case listed[n]:
			case always[n] >= len(alternatives):
				combined.Always = append(combined.Always, n)
			default:
				combined.Conditional = append(combined.Conditional, n)
			}
			listed[n] = true
		}
	}
	return combined
}

// object returns the declared object for the alternatives that the given tag values leave possible.
func (l *Learner) object(s *site, tags map[string]string) *declaredObject {
	matches := make([]byte, len(s.alternatives))
	for i, a := range s.alternatives {
		matches[i] = 1
		for name, value := range tags {
			if allowed := a.tags[name]; allowed != nil && !slices.Contains(allowed, value) {
				matches[i] = 0
			}
		}
	}
	if o := s.objects[string(matches)]; o != nil {
		return o
	}
	var places []model.Place
	for i, a := range s.alternatives {
		if matches[i] == 1 {
			places = append(places, a.Place)
		}
	}
	o := &declaredObject{path: s.path, place: s.combine(places), members: map[string]*site{}}
	for _, name := range o.place.Names() {
		if len(o.place.Declarations(name)) > 0 {
			o.members[name] = nil
		}
	}
	s.objects[string(matches)], l.objects = o, append(l.objects, o)
	return o
}

// describes reports whether the object's schemas say anything about a member.
func (o *declaredObject) describes(name string) bool {
	if _, declared := o.members[name]; declared {
		return true
	}
	return slices.ContainsFunc(o.place.Member(name).Nodes(), func(n *schema.Node) bool { return !n.Never && len(n.Keywords) > 0 })
}

// readDeclared reads a value that the schema describes, down to the members that it does not.
func (l *Learner) readDeclared(r *wire.Reader, s *site) {
	switch kind := r.Kind(); {
	case kind == wire.Object && s.tags != nil:
		text := r.RawString()
		again := wire.NewStringReader(text, readLimits)
		l.readMembers(again.Reader, l.object(s, readTags(text, s.tags)))
		r.Check(again.Close() == nil)
	case kind == wire.Object:
		l.readMembers(r, l.object(s, nil))
	case kind == wire.Array && len(s.whole.Nodes()) > 0:
		for i, more := 0, r.Array(); more; i, more = min(i+1, len(s.items)-1), r.More() {
			if s.items[i] == nil {
				s.items[i] = l.site(s.array.Item(i), s.path+"[]")
			}
			l.readDeclared(r, s.items[i])
		}
	default:
		r.Skip()
	}
}

// readTags returns the named members of an object that are strings.
func readTags(object string, names []string) map[string]string {
	tags := map[string]string{}
	r := wire.NewStringReader(object, readLimits)
	defer r.Close()
	var cursor wire.Cursor
	for r.Next(&cursor, wire.MapShape) {
		if name := r.Name(); r.Kind() == wire.String && slices.Contains(names, name) {
			tags[name] = r.String()
		} else {
			r.Skip()
		}
	}
	return tags
}

func (l *Learner) readMembers(r *wire.Reader, o *declaredObject) {
	if l.counting {
		o.undeclared.objects++
	}
	var cursor wire.Cursor
	for r.Next(&cursor, wire.MapShape) {
		name := r.Name()
		switch s, declared := o.members[name]; {
		case s != nil:
			l.readDeclared(r, s)
		case declared:
			s = l.site(o.place.Member(name), memberPath(o.path, name))
			o.members[name] = s
			l.readDeclared(r, s)
		case o.undeclared.members[name] == nil && o.describes(name):
			l.readDeclared(r, l.site(o.place.Member(name), memberPath(o.path, "*")))
		default:
			l.readValue(r, l.member(&o.undeclared, name), 1)
		}
	}
}

func memberPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}
