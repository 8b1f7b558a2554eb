package ingress_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func invoiceV1(id, extra string) []byte {
	return []byte(`{"specversion":"1.0","id":"` + id + `","source":"https://example.com/erp","type":"` + approvedv1.Type +
		`","time":"2026-03-17T14:30:00Z",` + extra + `"data":{"invoiceId":"inv_1042","status":"approved","sequence":42}}`)
}

func invoiceV2(id string) []byte {
	return []byte(`{"data":{"type":"` + approvedv1.Type + `","sequence":4.2e1,"invoiceId":"inv_1042","approvalStatus":"approved","amount":100},` +
		`"specversion":"1.0","id":"` + id + `","source":"https://example.com/erp","type":"` + approvedv2.Type + `","time":"2026-03-17T14:30:00Z"}`)
}

func body(message []byte) ingress.Delivery { return ingress.Delivery{Body: message} }

func TestNewRefusesBadConfiguration(t *testing.T) {
	route := ingress.On(ct.Accept)
	for want, test := range map[string]struct {
		name   string
		routes []ingress.Route
	}{
		"Config.Name":     {"", []ingress.Route{route}},
		"printable":       {"a\x00b", []ingress.Route{route}},
		"needs a":         {"crm", nil},
		"no handler":      {"crm", []ingress.Route{ingress.On[completedv1.Data](nil)}},
		"two handlers":    {"crm", []ingress.Route{route, route}},
		`ignore "a.*.v1"`: {"crm", []ingress.Route{route, ingress.Ignore("a.*.v1")}},
		`ignore ""`:       {"crm", []ingress.Route{route, ingress.Ignore("")}},
		"route 2":         {"crm", []ingress.Route{route, {}}},
	} {
		_, err := ingress.New(ingress.Config{Name: test.name}, test.routes...)
		assert.ErrorContains(t, err, want)
	}
}

func TestVersionsAreRoutedApartAndShareTheirFact(t *testing.T) {
	var v1 ct.Recorder[approvedv1.Event]
	var v2 ct.Recorder[approvedv2.Event]
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept, ingress.On(v1.Add), ingress.On(v2.Add))
	ct.Expect(t, c, ingress.Handled, body(invoiceV2("evt_1")))
	ct.Expect(t, c, ingress.DuplicateFact, body(invoiceV1("evt_2", "")))
	ct.Expect(t, c, ingress.Handled, body(ct.Edit(invoiceV1("evt_3", ""), "42}", "41}")))
	require.Len(t, v2.All(), 1)
	require.Len(t, v1.All(), 1)
	assert.EqualValues(t, 41, v1.All()[0].Data.Sequence)
}

func TestRoutingReadsEscapedTypes(t *testing.T) {
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept)
	ct.Expect(t, c, ingress.Handled, body(ct.Edit(ct.Screening(1, 1), `"type":"com`, `"typ\u0065" : "\u0063om`)))
}

func TestKeysAreScoped(t *testing.T) {
	inbox := new(ingress.MemoryInbox)
	event := ct.Screening(1, 1)
	for _, scope := range []struct{ name, tenant, source string }{
		{"a", "", "/x"}, {"b", "", "/x"}, {"a", "b", "/x"}, {"ab", "", "/x"}, {"a", "", "b/x"}, {"a", "b/", "x"}, {"a", "\x00", "/x"},
	} {
		c := ct.NewConsumer(t, ingress.Config{Name: scope.name, Inbox: inbox}, ct.Accept)
		d := ingress.Delivery{Body: ct.Edit(event, ct.Source, scope.source), Tenant: scope.tenant}
		ct.Expect(t, c, ingress.Handled, d)
		ct.Expect(t, c, ingress.DuplicateDelivery, d)
	}
}

type inboxFunc func(context.Context, ingress.Keys, func(context.Context) error) (ingress.Outcome, error)

func (f inboxFunc) Once(ctx context.Context, keys ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
	return f(ctx, keys, handle)
}

// Inboxes store keys: a release that changed them would handle every old event again.
func TestKeysNeverChange(t *testing.T) {
	var got ingress.Keys
	c := ct.NewConsumer(t, ingress.Config{Inbox: inboxFunc(func(_ context.Context, keys ingress.Keys, _ func(context.Context) error) (ingress.Outcome, error) {
		got = keys
		return ingress.Handled, nil
	})}, ct.Accept)
	ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Screening(1, 1138291), Tenant: "clinic"})
	assert.Equal(t, "b685d39c74e2cd3daa05d0d56a8c3cc1454c2ecbde7dd24dab8b7351066b928e", hex.EncodeToString(got.Delivery[:]))
	assert.Equal(t, "d9f7b764398beda4e99e62f53b2aa1ea9452117276189192f8295803f27b9f20", hex.EncodeToString(got.Business[:]))
}

func TestOnlyOutagesAreUnavailable(t *testing.T) {
	receive := func(inbox ingress.Inbox, result error) error {
		t.Helper()
		outcome, err := ct.NewConsumer(t, ingress.Config{Inbox: inbox}, func(context.Context, completedv1.Event) error {
			return result
		}).Receive(t.Context(), body(ct.Screening(1, 1)))
		require.Equal(t, ingress.Retry, outcome)
		require.Error(t, err)
		return err
	}
	failing := func(handles bool, err error) inboxFunc {
		return func(ctx context.Context, _ ingress.Keys, handle func(context.Context) error) (ingress.Outcome, error) {
			if handles {
				require.NoError(t, handle(ctx))
			}
			return ingress.Retry, err
		}
	}
	assert.ErrorIs(t, receive(failing(false, io.EOF), nil), ingress.ErrUnavailable)
	assert.ErrorIs(t, receive(nil, fmt.Errorf("%w: %w", ingress.ErrUnavailable, io.EOF)), ingress.ErrUnavailable)
	assert.NotErrorIs(t, receive(nil, io.EOF), ingress.ErrUnavailable)
	assert.NotErrorIs(t, receive(failing(true, io.EOF), nil), ingress.ErrUnavailable) // What the handler wrote may be to blame.
	assert.ErrorContains(t, receive(failing(false, nil), nil), "neither an outcome nor an error")
}

func TestOutcomesAreWordsInJSON(t *testing.T) {
	text, err := json.Marshal([]ingress.Outcome{ingress.Handled, ingress.DuplicateFact})
	require.NoError(t, err)
	assert.JSONEq(t, `["handled", "duplicate (business key)"]`, string(text))
}

func TestHandlerGetsTheDelivery(t *testing.T) {
	var got ingress.Delivery
	c := ct.NewConsumer(t, ingress.Config{}, func(ctx context.Context, _ completedv1.Event) error {
		got = ingress.DeliveryFrom(ctx)
		return nil
	})
	before := time.Now()
	ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Screening(1, 1), Sender: "listo", Tenant: "clinic"})
	assert.Equal(t, []string{"listo", "clinic"}, []string{got.Sender, got.Tenant})
	assert.WithinRange(t, got.ReceivedAt, before, time.Now())

	ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Screening(2, 2), ReceivedAt: time.Unix(7, 0)})
	assert.Equal(t, time.Unix(7, 0), got.ReceivedAt)
	assert.Zero(t, ingress.DeliveryFrom(t.Context()))
}

func TestTenantClaims(t *testing.T) {
	claim := func(id, tenant, verified string) ingress.Delivery {
		return ingress.Delivery{Body: invoiceV1(id, `"tenantid":"`+tenant+`",`), Tenant: verified}
	}
	var rejected ct.Recorder[ingress.Rejected]
	config := ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}
	invoices := ingress.On(new(ct.Recorder[approvedv1.Event]).Add)

	c := ct.NewConsumer(t, config, ct.Accept, invoices)
	ct.Expect(t, c, ingress.Quarantined, claim("evt_1", "a", "b"))
	ct.Expect(t, c, ingress.Quarantined, claim("evt_1", "a", ""))
	ct.Expect(t, c, ingress.Handled, claim("evt_1", "b", "b"))
	ct.Expect(t, c, ingress.Quarantined, claim("evt_1", "a", "b")) // before de-duplication
	for i, want := range []string{"another tenant", "verified none", "another tenant"} {
		assert.Equal(t, ingress.StageTenant, rejected.All()[i].Stage)
		assert.Contains(t, rejected.All()[i].Error(), want)
	}

	config.AcceptTenant = func(_ context.Context, claim string) (bool, error) {
		return claim != "c", map[string]error{"unsure": io.EOF}[claim]
	}
	c = ct.NewConsumer(t, config, ct.Accept, invoices)
	ct.Expect(t, c, ingress.Handled, claim("evt_1", "a", ""))
	ct.Expect(t, c, ingress.Handled, claim("evt_1", "b", "")) // the same id and invoice number, of another tenant
	ct.Expect(t, c, ingress.DuplicateDelivery, claim("evt_1", "b", ""))
	ct.Expect(t, c, ingress.DuplicateFact, claim("evt_3", "b", ""))
	ct.Expect(t, c, ingress.Quarantined, claim("evt_4", "c", ""))
	_, err := c.Receive(t.Context(), claim("evt_5", "unsure", ""))
	assert.ErrorIs(t, err, io.EOF)
}

func TestBarePayload(t *testing.T) {
	var handled ct.Recorder[completedv1.Event]
	var rejected ct.Recorder[ingress.Rejected]
	c := ct.NewConsumer(t, ingress.Config{
		Quarantine: ingress.QuarantineFunc(rejected.Add),
		Authorize: func(_ context.Context, sender string, e eventcontract.Envelope) (bool, error) {
			return sender == "" && e.Source == ct.Source, nil
		},
	}, handled.Add)
	for want, bare := range map[string]ingress.Bare{
		"Bare.Source is empty": {Type: completedv1.Type},
		"'<'":                  {Type: completedv1.Type, Source: "https://api.<environment>/screener"},
		"has no handler":       {Type: approvedv1.Type, Source: ct.Source},
	} {
		_, err := c.Receive(t.Context(), ingress.Delivery{Body: ct.Payload(1), Bare: &bare})
		assert.ErrorContains(t, err, want)
	}
	require.Empty(t, rejected.All())

	bare := &ingress.Bare{Type: completedv1.Type, Source: ct.Source}
	ct.Expect(t, c, ingress.Quarantined, ingress.Delivery{Body: []byte(`{}`), Bare: bare})
	ct.Expect(t, c, ingress.Quarantined, ingress.Delivery{Body: ct.Payload(1), Bare: bare, Sender: "stranger"})
	ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Payload(1), Bare: bare})
	assert.Equal(t, ct.Source, handled.All()[0].Source)
	assert.False(t, handled.All()[0].HasTime())
}

func TestBinaryModeMatchesStructured(t *testing.T) {
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept)
	ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Payload(1), Attributes: ct.Attributes(1)})
	ct.Expect(t, c, ingress.DuplicateDelivery, body(ct.Screening(1, 1)))
}

func TestEndedContextRunsNothing(t *testing.T) {
	var handled ct.Recorder[completedv1.Event]
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := ct.NewConsumer(t, ingress.Config{}, handled.Add).Receive(ctx, body(ct.Screening(1, 1)))
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, handled.All())
}

func TestObserverSeesEveryDeliveryOnce(t *testing.T) {
	var reports []ingress.Report
	c := ct.NewConsumer(t, ingress.Config{
		Quarantine: ingress.QuarantineFunc(new(ct.Recorder[ingress.Rejected]).Add),
		Observe: func(_ context.Context, r ingress.Report) {
			reports = append(reports, r)
			panic("an observer's bug changes no outcome")
		},
	}, func(_ context.Context, e completedv1.Event) error {
		if time.Sleep(time.Millisecond); e.Data.ID == 2 {
			runtime.Goexit()
		}
		return nil
	})
	ct.Expect(t, c, ingress.Handled, body(ct.Screening(1, 1)))
	ct.Expect(t, c, ingress.DuplicateDelivery, body(ct.Screening(1, 1)))
	ct.Expect(t, c, ingress.Quarantined, body(ct.Invalid(3)))
	var receiving sync.WaitGroup
	receiving.Go(func() { _, _ = c.Receive(t.Context(), body(ct.Screening(2, 2))) })
	receiving.Wait()

	require.Len(t, reports, 4)
	assert.Equal(t, ingress.Identity{ID: ct.EventID(1), Source: ct.Source, Type: completedv1.Type}, reports[0].Identity)
	assert.GreaterOrEqual(t, reports[0].InHandler, time.Millisecond)
	assert.GreaterOrEqual(t, reports[0].Elapsed, reports[0].InHandler)
	assert.Zero(t, reports[1].InHandler)
	assert.Equal(t, ingress.StagePayload, reports[2].Refusal.Stage)
	assert.Equal(t, ingress.Retry, reports[3].Outcome)
	assert.Error(t, reports[3].Err)
}

func ping(id string, more ...ingress.Attribute) ingress.Delivery {
	return ingress.Delivery{Body: []byte("7"), Attributes: append(more,
		ingress.Attribute{Name: "specversion", Value: "1.0"}, ingress.Attribute{Name: "id", Value: id},
		ingress.Attribute{Name: "source", Value: ct.Source}, ingress.Attribute{Name: "type", Value: ct.PingType})}
}

func TestHeadersRegainTheirDeclaredTypes(t *testing.T) {
	var pings ct.Recorder[eventcontract.Event[ct.Ping]]
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept, ingress.On(pings.Add))
	ct.Expect(t, c, ingress.Handled, ping("a",
		ingress.Attribute{Name: "hops", Value: "3"}, ingress.Attribute{Name: "urgent", Value: "true"}, ingress.Attribute{Name: "other", Value: "3"}))
	assert.Equal(t, map[string]eventcontract.Value{"hops": eventcontract.Int(3), "urgent": eventcontract.Bool(true), "other": eventcontract.String("3")},
		maps.Collect(pings.All()[0].Extensions()))
}

func TestWithNoKeyOnlyDeliveriesAreDuplicates(t *testing.T) {
	c := ct.NewConsumer(t, ingress.Config{}, ct.Accept, ingress.On(new(ct.Recorder[eventcontract.Event[ct.Ping]]).Add))
	ct.Expect(t, c, ingress.Handled, ping("a"))
	ct.Expect(t, c, ingress.Handled, ping("b"))
	ct.Expect(t, c, ingress.DuplicateDelivery, ping("a"))
	_, err := c.Receive(t.Context(), ingress.Delivery{Body: []byte("7"), Bare: &ingress.Bare{Type: ct.PingType, Source: ct.Source}})
	assert.ErrorContains(t, err, "no x-key")
}

func TestHandlersMayKeepTheirContextAndEvent(t *testing.T) {
	var contexts []context.Context
	var events []completedv1.Event
	c := ct.NewConsumer(t, ingress.Config{}, func(ctx context.Context, e completedv1.Event) error {
		contexts, events = append(contexts, ctx), append(events, e)
		return nil
	})
	for n := range 10 {
		ct.Expect(t, c, ingress.Handled, ingress.Delivery{Body: ct.Screening(n, n), Tenant: fmt.Sprint(n)})
	}
	for n, e := range events {
		assert.Equal(t, fmt.Sprint(n), ingress.DeliveryFrom(contexts[n]).Tenant)
		assert.Equal(t, ct.EventID(n), e.ID)
	}
}
