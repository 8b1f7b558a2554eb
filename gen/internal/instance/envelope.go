package instance

import (
	"slices"
	"sync"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/schemas"
	"github.com/eventcontract/eventcontract/wire"
)

// CloudEvents returns the schema of every event.
var CloudEvents = sync.OnceValue(func() *schema.Node {
	doc, err := schema.Parse("cloudevents.schema.json", []byte(schemas.CloudEvents))
	if err != nil {
		panic(err) // the file is part of the program
	}
	return doc.Root
})

// Roots returns the place where all the documents apply.
func Roots(docs ...*schema.Document) Place {
	var p Place
	for _, doc := range docs {
		p.Sure = append(p.Sure, doc.Root)
	}
	return p
}

// Payload returns the place of an event's data, of which its profiles may speak too.
func Payload(payload *schema.Document, profiles []*schema.Document) Place {
	p := Roots(payload)
	for _, n := range Roots(profiles...).Whole().Sure {
		if data := n.Property("data"); data != nil {
			p.Sure = append(p.Sure, data)
		}
	}
	return p
}

// Implied returns the members of an event that a writer may write though no profile declares them.
func Implied(profiles Place) []string {
	if len(profiles.Sure) == 0 {
		return At(CloudEvents()).Whole().Names()
	}
	return []string{"specversion", "id", "source", "type", "time", "datacontenttype", "data"} // those that New sets
}

// Envelopes returns the events that Encode writes for a type with the given
// profiles. They have data, which satisfies payload, only if a profile speaks of
// it: the others are about the attributes alone. Other is as in [Reading.Declared].
func (r *Reading) Envelopes(eventType string, payload Term, profiles, other Place) Term {
	data := r.Member("data", False)
	if slices.Contains(slices.Concat(profiles.Whole().Names(), other.Whole().Names()), "data") {
		data = r.And(r.Required("data"), r.Member("data", payload))
	}
	parts := []Term{
		r.Term(CloudEvents()), r.Term(profiles.Sure...), r.Member("type", r.Enum(String(eventType))), data,
		r.Member("data_base64", False), r.members(r.Enum(String("data")).Not(), r.Kind(wire.Null).Not()),
	}
	if len(profiles.Sure) == 0 {
		return r.And(append(parts, r.members(r.And(r.oneOfNames(other.Whole().Names()), r.oneOfNames(Implied(profiles)).Not()), False))...)
	}
	profile := profiles.Whole()
	allowed := []Term{r.oneOfNames(append(Implied(profiles), profile.Names()...))}
	for _, e := range r.Entries(profile) {
		if e.Pattern != nil {
			allowed = append(allowed, e.Names)
		}
	}
	for _, name := range profile.Names() {
		if profile.ReadOnly(name) {
			parts = append(parts, r.Member(name, False))
		}
	}
	return r.And(append(parts, r.members(r.Or(allowed...).Not(), False))...)
}

// ReadOnly reports whether a profile keeps writers from setting an attribute.
func (v Variant) ReadOnly(name string) bool {
	return slices.ContainsFunc(v.Member(name).Whole().Sure, func(n *schema.Node) bool { return n.ReadOnly })
}
