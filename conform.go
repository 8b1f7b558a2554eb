package eventcontract

import (
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// conforms applies the rules of CloudEvents to the attributes.
func (e *Envelope) conforms(limits Limits) error {
	if cloudEvents().admits(e) {
		return nil
	}
	return e.conformsWith(nil, limits)
}

// conformsWith applies them to the attributes beside other members of the event.
func (e *Envelope) conformsWith(others []member, limits Limits) error {
	text, err := cloudEvents().abridged(e).text("", others, limits)
	if err != nil {
		return err
	}
	return e.explain(text)
}

// text returns the attributes and some other members as JSON, for a schema to judge.
func (e *Envelope) text(timeText string, others []member, limits Limits) (string, error) {
	for _, a := range e.extensions {
		if envelopeShape.Declares(a.name) {
			return "", refuse(StageEnvelope, reservedName(a.name))
		}
	}
	w := wire.NewWriter(nil, wire.Limits(limits), false)
	defer w.Close()
	w.Object()
	e.write(w.Writer, timeText)
	for _, m := range others {
		w.Key(m.name)
		w.Raw([]byte(m.value))
	}
	w.EndObject()
	text, fault := w.Finish()
	if fault != nil {
		return "", faultError(fault, StageEnvelope, string(text), e.showAttribute)
	}
	return string(text), nil
}

// explain judges the text of e, or of its whole event, by the rules of CloudEvents.
func (e *Envelope) explain(text string) error {
	violations := envelopeRules.Explain(envelopeRule, text, e.showAttribute, nil)
	for i, v := range violations {
		violations[i].Detail = e.reword(v)
	}
	return refuse(StageEnvelope, violations...)
}

// reword says what a rule of CloudEvents is for, since its schema is not at the user's hand.
func (e *Envelope) reword(v Violation) string {
	switch {
	case v.Rule == "propertyNames":
		return "an attribute's name must be made of a-z and 0-9"
	case v.Pointer == "/data_base64":
		return "must be a string of Base64, and cannot stand beside data"
	case v.Rule == "pattern" && v.Pointer == "/datacontenttype":
		return "must be a media type, and a JSON one unless data is a string"
	case v.Rule == "pattern":
		return "must hold no control character and no noncharacter"
	case v.Rule == "format" && e.SpecVersion != "":
		uri := map[string]string{"/source": e.Source, "/dataschema": e.DataSchema}[v.Pointer]
		if char, ok := wire.InvalidURICharacter(uri); ok {
			return fmt.Sprintf("%s, which cannot hold the character %q", v.Detail, char)
		}
	}
	return v.Detail
}

// showAttribute shows the names of attributes, and none below them. With no
// specversion the text may be a bare payload, whose names are data.
func (e *Envelope) showAttribute(level int, name string) bool {
	return level == 0 && len(name) <= 64 && (e.SpecVersion != "" || envelopeShape.Declares(strings.ToLower(name)))
}
