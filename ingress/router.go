package ingress

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A router finds the route of an event type.
type router struct {
	handled         map[string]*typeRoute
	ignoredTypes    map[string]bool
	ignoredPrefixes []string
	only            *typeRoute // It is set if there is one route, so that every expected message has its type.
}

func (r *router) add(route Route) error {
	if route.handled == nil && route.ignored == nil {
		return cmp.Or(route.err, errNoHandler)
	}
	r.only = nil
	if r.handled == nil {
		r.only = route.handled
		r.handled, r.ignoredTypes = map[string]*typeRoute{}, map[string]bool{}
	}
	if h := route.handled; h != nil {
		if r.handled[h.eventType] != nil {
			return fmt.Errorf("%s has two handlers: give each its own consumer", h.eventType)
		}
		r.handled[h.eventType] = h
	}
	for _, pattern := range route.ignored {
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok {
			r.ignoredPrefixes = append(r.ignoredPrefixes, prefix)
		} else {
			r.ignoredTypes[pattern] = true
		}
	}
	return nil
}

func (r *router) ignores(eventType string) bool {
	return r.ignoredTypes[eventType] ||
		slices.ContainsFunc(r.ignoredPrefixes, func(prefix string) bool { return strings.HasPrefix(eventType, prefix) })
}

// guess looks for a handled type in a message without parsing it. It may return
// the wrong route or none, which costs only time.
func (r *router) guess(d *Delivery) *typeRoute {
	if r.only != nil {
		return r.only
	}
	if len(d.Attributes) > 0 {
		return r.handled[d.typeAttribute()]
	}
	for text := d.Body; len(text) > 0; {
		var value []byte
		_, text, _ = bytes.Cut(text, []byte(`ype"`)) // The letter y is rarer than t or a quote.
		_, text, _ = bytes.Cut(text, []byte(`"`))
		value, text, _ = bytes.Cut(text, []byte(`"`))
		if route := r.handled[string(value)]; route != nil {
			return route
		}
	}
	return nil
}
