package eventcontract

import "strings"

// Carrier reads and writes an envelope's extension attributes as text. It
// satisfies OpenTelemetry's propagation.TextMapCarrier, so a propagator can put
// traceparent and tracestate into an event and take them out again.
//
// As with any attribute, [Event.Encode] writes only the names that the type's
// profile declares.
type Carrier struct{ envelope *Envelope }

// Carrier returns a [Carrier] that reads and changes e.
func (e *Envelope) Carrier() Carrier { return Carrier{e} }

// Get returns the text of an extension attribute, or "" if it is absent.
// Like a header name, the key is not case-sensitive.
func (c Carrier) Get(key string) string {
	v, _ := c.envelope.extensions.get(strings.ToLower(key))
	return v.text
}

// Set sets an extension attribute, or removes it if the value is empty.
func (c Carrier) Set(key, value string) {
	if name := strings.ToLower(key); value == "" {
		c.envelope.DeleteExtension(name)
	} else {
		c.envelope.SetExtension(name, String(value))
	}
}

// Keys returns the names of the extension attributes, sorted.
func (c Carrier) Keys() []string {
	keys := make([]string, len(c.envelope.extensions))
	for i, a := range c.envelope.extensions {
		keys[i] = a.name
	}
	return keys
}
