package eventcontract

import (
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// rawMember is a member of an event, with its value as JSON text.
type rawMember struct{ name, value string }

// checkCloudEvents validates the attributes by the rules of CloudEvents.
func (e *Envelope) checkCloudEvents(limits Limits) error {
	if cloudEventsFastPath().accepts(e) {
		return nil
	}
	return e.checkCloudEventsWith(nil, limits)
}

// checkCloudEventsWith validates the attributes together with other members of the event.
func (e *Envelope) checkCloudEventsWith(others []rawMember, limits Limits) error {
	text, err := cloudEventsFastPath().withoutValidExtensions(e).toJSON("", others, limits)
	if err != nil {
		return err
	}
	return e.explainCloudEvents(text)
}

// toJSON returns the attributes and other members as an object that a schema can validate.
func (e *Envelope) toJSON(timeText string, others []rawMember, limits Limits) (string, error) {
	for _, a := range e.extensions {
		if memberNumber(a.name) >= 0 {
			return "", reservedNameError(a.name)
		}
	}
	w := wire.NewWriter(wire.Limits(limits), false)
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
		return "", e.faultError(fault, text)
	}
	return string(text), nil
}

// explainCloudEvents returns the rules of CloudEvents that text breaks. The
// text is e, or the whole event, as JSON.
func (e *Envelope) explainCloudEvents(text string) error {
	class, found := envelopeRules.Explain(envelopeRule, text, e.showAttribute, wire.ExplainOptions{})
	violations := publicViolations(found)
	for i, v := range violations {
		violations[i].Detail = e.describe(v)
	}
	return refuse(envelopeStage(class), violations...)
}

// describe states a rule of CloudEvents in words, since the user does not have its schema.
func (e *Envelope) describe(v Violation) string {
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

// maxShownName is the length of the longest attribute name that an error shows.
const maxShownName = 64

// showAttribute lets an error show the names of attributes, but no name inside
// one. A text with no specversion may be a bare payload, whose names are data.
func (e *Envelope) showAttribute(level int, name string) bool {
	return level == 0 && len(name) <= maxShownName && (e.SpecVersion != "" || memberNumber(strings.ToLower(name)) >= 0)
}

func showNoNames(int, string) bool { return false }
