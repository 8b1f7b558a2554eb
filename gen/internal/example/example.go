// Package example makes whole events for a type: valid ones that look like real
// traffic, and ones that break a single rule.
//
// It proposes a natural value for each place, with no promise that it is valid,
// and has package instance mend it.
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
	"github.com/eventcontract/eventcontract/gen/internal/instance"
	"github.com/eventcontract/eventcontract/gen/internal/model"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
	"github.com/eventcontract/eventcontract/internal/contract"
)

// Maker makes events of one type, as compact JSON. The same seed gives the same
// events. It is not safe for concurrent use.
type Maker struct {
	spec              *contract.Spec
	profiles, payload instance.Place
	rand              *rand.Rand

	varied bool           // or else each choice is the first
	serial int64          // of the event being made
	inside []*schema.Node // the schemas of the objects around the value being made
	room   int            // how many more optional parts it may have

	writer, reader *instance.Reading
	sites          map[siteKey]*site
	envelope, data *site
	patterns       map[*schema.Pattern]*syntax.Regexp
	broken         map[instance.Clause]int // how often each has been tried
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
		spec: p.Spec(), profiles: instance.Roots(profiles...), payload: instance.Payload(payload, profiles),
		rand: rand.New(rand.NewPCG(seed, stream.Sum64())), patterns: map[*schema.Pattern]*syntax.Regexp{}, broken: map[instance.Clause]int{},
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
	solver := instance.NewSolver()
	m.writer, m.reader, m.sites = solver.Read(instance.Writer), solver.Read(instance.Reader), map[siteKey]*site{}
	m.data = m.site(m.payload, "")
	m.envelope = &site{term: m.writer.Envelopes(m.spec.Type, m.data.term, m.profiles, instance.Place{})}
	m.envelope.variant = instance.At(append(slices.Clip(m.profiles.Sure), instance.CloudEvents())...).Whole()
}

// event makes a valid event, which the rules of the generated code have confirmed.
func (m *Maker) event() (event *instance.Value, text []byte, err error) {
	const attempts = 20
	for range attempts {
		if m.writer.Size() > maxTerms {
			m.reset()
		}
		m.serial, m.room = m.serial+1, 2000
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

func (m *Maker) propose() (*instance.Value, error) {
	data := m.value(m.data, 0)
	if data == nil {
		return nil, m.impossible(m.data, m.payload, "payload")
	}
	envelope, _ := m.writer.Near(m.attributes(), m.envelope.term)
	if envelope == nil {
		return nil, m.impossible(m.envelope, m.profiles, "envelope")
	}
	names, values := slices.Clone(envelope.Names), slices.Clone(envelope.Items)
	if i := slices.Index(names, "data"); i >= 0 {
		names, values = slices.Delete(names, i, i+1), slices.Delete(values, i, i+1)
	}
	return instance.Object(append(names, "data"), append(values, data)), nil
}

func (m *Maker) impossible(s *site, p instance.Place, what string) error {
	problem := "found no " + what + ` that the schema allows; give "examples" to strings whose patterns have look-around or back-references`
	if _, outcome := m.writer.Find(s.term); outcome == instance.Empty {
		problem = "no " + what + " can be written: the schema's rules contradict each other"
	}
	if len(p.Sure) == 0 {
		return errors.New(problem)
	}
	return schema.Errorf(p.Sure[len(p.Sure)-1].Pos, "%s", problem)
}
