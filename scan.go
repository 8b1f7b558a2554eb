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
	odd        bool   // there is something that the Envelope does not show, for the schema to judge
	misspelt   string // an extension that is a number, but not in plain digits
}

var extensionLists = wire.NewLists[attribute]()

// toData reads attributes until it comes to the value of data, and then
// reports true. The gate tells which values to expect.
func (s *scan) toData(r *wire.Reader, e *Envelope, g *gate) bool {
	for r.Next(&s.cursor) {
		switch n := s.cursor.Member; {
		case n == memberData:
			return true
		case n == wire.Other:
			s.extension(r)
		case r.Kind() != wire.String:
			s.odd = r.Skip() != "null" || s.odd
		case n == memberTime:
			s.timeText = r.String()
			s.odd = !e.parseTime(s.timeText) || s.odd
		case n == memberDataBase64:
			s.base64, s.odd = new(r.String()), true
		case g.core[n].usual != "":
			text := r.Usual(g.core[n].usual)
			*e.field(n), s.odd = text, s.odd || text == ""
		default:
			text := r.String()
			*e.field(n), s.odd = text, s.odd || text == ""
		}
	}
	if s.extensions != nil {
		e.extensions = s.extensions.Slice()
		slices.SortFunc(e.extensions, func(a, b attribute) int { return strings.Compare(a.name, b.name) })
	}
	return false
}

func (s *scan) extension(r *wire.Reader) {
	a := attribute{name: r.Name()}
	switch r.Kind() {
	case wire.String:
		a.value = String(r.String())
	case wire.Boolean:
		a.value = Bool(r.Bool())
	case wire.Number:
		n, ok := String(string(r.Number())).Int()
		if a.value = Int(n); !ok {
			s.odd, s.misspelt = true, a.name
		}
	default:
		r.Skip()
		s.odd = true
		return
	}
	if s.extensions == nil {
		s.extensions = extensionLists.Start(r)
	}
	*s.extensions.Add(r) = a
}
