package consume

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

// A stream yields a new event each time, by counting up in its id and its business key.
type stream struct {
	body             []byte
	id, payload, key []byte // parts of body
}

// streams gives each stream its own range of ids.
var streams atomic.Int32

func newStream() *stream {
	var thresholds []string
	for i := range 7 {
		thresholds = append(thresholds, fmt.Sprintf(`{"frequency":%d,"level":%g,"conduction":"air","masked":%t}`, 125<<i, 7.5*float64(i), i%2 == 0))
	}
	id := fmt.Sprintf("%08x-0000-4000-8000-000000000000", streams.Add(1))
	envelope := fmt.Sprintf(`{"specversion":"1.0","id":%q,"source":"https://example.com/clinic","type":%q,`+
		`"time":"2026-03-17T10:24:10Z","datacontenttype":"application/json","data":`, id, testedv1.Type)
	body := fmt.Appendf([]byte(envelope), `{"testId":%q,"startedAt":"2026-03-17T10:12:45+01:00",`+
		`"device":{"model":"Audiomètre 300","serial":"AM-204817","calibratedOn":"2025-11-04"},"ambientNoise":31.5,`+
		`"ears":[{"side":"left","thresholds":[%[2]s]},{"side":"right","thresholds":[%[2]s]}],`+
		`"outcome":{"kind":"referred","specialty":"otolaryngology","urgent":false},"notes":"Søren reports a \"blocked\" ear.\n"}}`,
		id, strings.Join(thresholds, ","))
	idAt, keyAt := bytes.Index(body, []byte(id)), bytes.LastIndex(body, []byte(id))
	return &stream{body: body, payload: body[len(envelope) : len(body)-1], id: body[idAt:][:len(id)], key: body[keyAt:][:len(id)]}
}

func (s *stream) next() []byte {
	last := len(s.id) - 1
	for ; s.id[last] == '9'; last-- {
		s.id[last] = '0'
	}
	s.id[last]++
	copy(s.key, s.id)
	return s.body
}

func newConsumer(b *testing.B, inbox ingress.Inbox, handle func(context.Context, testedv1.Event) error) *ingress.Consumer {
	b.Helper()
	c, err := ingress.New(ingress.Config{Name: "crm", Inbox: inbox, Logger: ct.Quiet}, ingress.On(handle))
	require.NoError(b, err)
	return c
}

func accept(context.Context, testedv1.Event) error { return nil }

// receiver returns a function that has c handle one new event.
func receiver(b *testing.B, c *ingress.Consumer) func() {
	events, ctx := newStream(), context.WithoutCancel(b.Context())
	return func() {
		if outcome, err := c.Receive(ctx, ingress.Delivery{Body: events.next(), Tenant: "clinic"}); outcome != ingress.Handled {
			b.Error(outcome, err)
		}
	}
}

// compare runs first and second in turns of so many calls, so that both meet the
// same machine, and reports the median ratio of first's time to second's.
func compare(b *testing.B, calls int, firstName string, first func(), secondName string, second func()) {
	turn := func(call func()) float64 {
		start := time.Now()
		for range calls {
			call()
		}
		return float64(time.Since(start)) / float64(calls)
	}
	var firsts, seconds, ratios []float64
	for b.Loop() {
		x, y := turn(first), turn(second)
		firsts, seconds, ratios = append(firsts, x), append(seconds, y), append(ratios, x/y)
	}
	b.ReportMetric(0, "ns/op")
	for unit, values := range map[string][]float64{firstName + "-ns": firsts, secondName + "-ns": seconds, firstName + "/" + secondName: ratios} {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
}
