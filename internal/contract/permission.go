package contract

import (
	"slices"

	"github.com/eventcontract/eventcontract/wire"
)

// Permission says whether Encode may write an attribute.
type Permission uint8

// The permissions.
const (
	Allowed     Permission = iota // with any value that the profile accepts
	PassThrough                   // only with the value that the event was decoded with
	ReadOnly                      // never
)

// setByNew lists the attributes that New sets. A profile need not declare them.
var setByNew = []string{"specversion", "id", "source", "type", "time", "datacontenttype"}

// Permission returns the writer's rule for an attribute, core or extension.
func (s *Spec) Permission(name string) Permission {
	switch {
	case slices.Contains(s.ReadOnly, name):
		return ReadOnly
	case s.Profile == 0, slices.Contains(s.Declared, name), slices.Contains(setByNew, name):
		return Allowed
	}
	for _, part := range AllOf(s.Rules, s.Profile) {
		for _, p := range s.Rules[part].PatternProperties {
			if p.Pattern.Match(name) {
				return Allowed
			}
		}
	}
	return PassThrough
}

// AllOf returns a rule and every rule that it includes through allOf.
func AllOf(rules wire.Rules, root wire.Ref) []wire.Ref {
	all := append(make([]wire.Ref, 0, 8), root)
	for i := 0; i < len(all); i++ {
		for _, ref := range rules[all[i]].AllOf {
			if !slices.Contains(all, ref) {
				all = append(all, ref)
			}
		}
	}
	return all
}
