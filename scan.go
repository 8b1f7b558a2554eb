package eventcontract

import (
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/wire"
)

// scan is the state of reading one event's members.
type scan struct {
	cursor     wire.Cursor
	extensions *wire.List[attribute]
	timeText   string
	base64     *string
	misfits    []member // what an Envelope cannot hold; any of them spoils the event
}

// member is a name with its value as JSON.
type member struct{ name, value string }

var extensionLists = wire.NewLists[attribute]()

// toData reads attributes until it comes to the value of data, and then
// reports true. The gate tells which values to expect.
func (s *scan) toData(r *wire.Reader, e *Envelope, g *gate) bool {
	for r.Next(&s.cursor) {
		switch n := s.cursor.Member; {
		case n == memberData:
			return true
		case n == wire.UnknownMember:
			s.extension(r, g)
		case r.Kind() != wire.String:
			if !r.Null() {
				s.misfit(memberNames[n], r.RawString())
			}
		case n == memberTime:
			if s.timeText = r.String(); !e.parseTime(s.timeText) {
				s.misfit(memberNames[n], wire.Quote(s.timeText))
			}
		case n == memberDataBase64:
			s.base64 = new(r.String())
		default:
			var text string
			if usual := g.core[n].usual; usual != "" {
				text = r.ExpectedString(usual)
			} else {
				text = r.String()
			}
			if *e.field(n) = text; text == "" {
				s.misfit(memberNames[n], `""`)
			}
		}
	}
	if s.extensions != nil {
		e.extensions = s.extensions.Slice()
		slices.SortFunc(e.extensions, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	}
	return false
}

func (s *scan) extension(r *wire.Reader, g *gate) {
	a := attribute{name: r.Name()}
	switch r.Kind() {
	case wire.String:
		a.value = String(r.String())
	case wire.Boolean:
		a.value = Bool(r.Bool())
	default:
		text := r.RawString()
		n, ok := String(text).Int()
		if !ok {
			if len(s.misfits) < wire.MaxViolations && (text != "null" || !g.names.Valid(a.name)) {
				s.misfit(a.name, text)
			}
			return
		}
		if a.value = (Value{text, wire.Integer}); n == 0 {
			a.value = Int(0) // also for -0
		}
	}
	if s.extensions == nil {
		s.extensions = extensionLists.Start(r)
	}
	*s.extensions.Add(r) = a
}

func (s *scan) misfit(name, value string) { s.misfits = append(s.misfits, member{name, hollow(value)}) }

// hollow empties an object or an array, since no rule of CloudEvents looks inside one.
func hollow(value string) string {
	if strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[") {
		return value[:1] + value[len(value)-1:]
	}
	return value
}

// plain reports whether e and a payload of JSON are all that was read.
func (s *scan) plain(e *Envelope) bool {
	return s.misfits == nil && s.base64 == nil && holdsJSON(e.DataContentType)
}

// conforms applies the rules of CloudEvents to a well-formed object that was read into m.
func (s *scan) conforms(m *Message) error {
	if s.plain(&m.Envelope) {
		return m.conforms(m.limits)
	}
	others := s.misfits
	// A payload may be large, so a short value that fares the same stands in for it.
	if m.data != nil {
		value := hollow(*m.data)
		if wire.KindOf(value) == wire.String {
			value = `""`
		}
		others = append(others, member{memberNames[memberData], value})
	}
	if m.base64 != nil {
		value := `""`
		if !cloudEvents().core[memberDataBase64].text.Valid(*m.base64) {
			value = `"?"`
		}
		others = append(others, member{memberNames[memberDataBase64], value})
	}
	if err := m.conformsWith(others, m.limits); err != nil || s.misfits == nil {
		return err
	}
	// JSON Schema cannot tell 7.0 from 7, but the JSON format for CloudEvents does.
	name := "*"
	if m.showAttribute(0, s.misfits[0].name) {
		name = s.misfits[0].name
	}
	return refuse(StageEnvelope, Violation{Pointer: "/" + name, Rule: "type", Detail: "an integer attribute has no fraction or exponent"})
}
