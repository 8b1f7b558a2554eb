// Package example makes whole events for a type: valid ones that look like real
// traffic, and ones that break a single rule.
//
// It proposes a natural value for each place, with no promise that it is valid,
// and has package solver correct it.
package example

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"regexp/syntax"
	"slices"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/gen/internal/solver"
	"github.com/eventcontract/eventcontract/internal/contract"
)

// Maker makes events of one type, as compact JSON. The same seed gives the same
// events. It is not safe for concurrent use.
type Maker struct {
	spec  *contract.Spec
	model *model.Model
	rand  *rand.Rand

	varied         bool           // or else each choice is the first
	serial         int64          // of the event being made
	inside         []*schema.Node // the schemas of the objects around the value being made
	remainingParts int            // how many more optional parts it may have

	writer, reader *solver.Reading
	sites          map[siteKey]*site
	envelope, data *site
	payloads       solver.Term // all that Encode can write
	patterns       map[*schema.Pattern]*syntax.Regexp
	broken         map[solver.Clause]int // how often each has been tried
}

// New returns a maker for a type. All the profiles apply.
func New(eventType string, payload *schema.Document, profiles []*schema.Document, seed uint64) (*Maker, error) {
	p, err := model.Build(model.Input{Type: eventType, Payload: payload, Profiles: profiles})
	if err != nil {
		return nil, err
	}
	stream := fnv.New64a() // so that two types do not share their ids
	stream.Write([]byte(eventType))
	m := &Maker{
		spec: p.Spec(), model: p,
		rand: rand.New(rand.NewPCG(seed, stream.Sum64())), patterns: map[*schema.Pattern]*syntax.Regexp{}, broken: map[solver.Clause]int{},
	}
	m.serial = 1e8 + m.rand.Int64N(8e8)
	m.reset()
	return m, nil
}

// First returns a type's typical event, indented.
func First(eventType string, payload *schema.Document, profiles []*schema.Document) ([]byte, error) {
	m, err := New(eventType, payload, profiles, 0)
	if err != nil {
		return nil, err
	}
	return m.Typical()
}

// Typical returns an event with the schemas' own examples and their optional members, indented.
func (m *Maker) Typical() ([]byte, error) {
	m.varied = false
	_, event, err := m.event()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = json.Indent(&out, append(event, '\n'), "", "  ")
	return out.Bytes(), err
}

// Valid returns another event that Encode would allow. Its id and business key
// are new, as far as the schemas leave room for that.
func (m *Maker) Valid() ([]byte, error) {
	m.varied = true
	_, event, err := m.event()
	return event, err
}

// maxTerms is how far the solver may grow before it is replaced, which keeps memory flat.
const maxTerms = 300_000

func (m *Maker) reset() {
	s := solver.New()
	m.writer, m.reader, m.sites = s.Read(solver.Writer, nil), s.Read(solver.Reader, nil), map[siteKey]*site{}
	m.data, m.payloads = m.site(m.model.Schemas, ""), m.writer.Payloads(m.model, nil)
	m.envelope = &site{term: m.writer.Envelopes(m.model, nil)}
	m.envelope.alternative = model.At(append(slices.Clip(m.model.Envelope.Schemas.Always), model.CloudEvents())...).Whole()
}

// event makes a valid event, which the rules of the generated code have confirmed.
func (m *Maker) event() (event *jsonvalue.Value, text []byte, err error) {
	const attempts = 20
	for range attempts {
		if m.writer.Size() > maxTerms {
			m.reset()
		}
		m.serial, m.remainingParts = m.serial+1, 2000
		if event, err = m.propose(); err != nil {
			return nil, nil, err
		}
		text = event.JSON()
		if err = m.check(text); err == nil {
			return event, text, nil
		}
		m.varied = true
	}
	return nil, nil, fmt.Errorf("found no event that %s accepts: %w", m.spec.Type, err)
}

func (m *Maker) check(text []byte) error {
	message, err := eventcontract.Parse(text)
	if err != nil {
		return err
	}
	return m.spec.Check(message)
}

func (m *Maker) propose() (*jsonvalue.Value, error) {
	data := m.value(m.data, 0)
	if data != nil {
		data, _ = m.writer.Near(data, m.payloads)
	}
	if data == nil {
		return nil, m.impossible(m.payloads, m.model.Schemas, "payload")
	}
	envelope, _ := m.writer.Near(m.attributes(), m.envelope.term)
	if envelope == nil {
		return nil, m.impossible(m.envelope.term, m.model.Envelope.Schemas, "envelope")
	}
	return envelope.With("data", data), nil
}

func (m *Maker) impossible(goal solver.Term, p model.Place, what string) error {
	problem := "found no " + what + ` that the schema allows; give "examples" to strings whose patterns have look-around or back-references`
	if _, outcome := m.writer.Find(goal); outcome == solver.Empty {
		problem = "no " + what + " can be written: the schema's rules contradict each other"
	}
	if len(p.Always) == 0 {
		return errors.New(problem)
	}
	return schema.Errorf(p.Always[len(p.Always)-1].Pos, "%s", problem)
}
