package ingress_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
)

func TestIgnore(t *testing.T) {
	var rejected ct.Recorder[ingress.Rejected]
	c := ct.NewConsumer(t, ingress.Config{
		Quarantine: ingress.QuarantineFunc(rejected.Add),
		Authorize: func(_ context.Context, sender string, _ eventcontract.Envelope) (bool, error) {
			return sender == "", nil
		},
	}, ct.Accept, ingress.Ignore("com.auditdata.*", "com.example.exact.v1"), ingress.Ignore())
	ofType := func(eventType string) []byte { return ct.Edit(ct.Invalid(1), completedv1.Type, eventType) }

	ct.Expect(t, c, ingress.Handled, body(ct.Screening(1, 1))) // A handler wins over the prefix.
	ct.Expect(t, c, ingress.Ignored, body(ofType("com.auditdata.user.v3")))
	ct.Expect(t, c, ingress.Ignored, body(ofType("com.example.exact.v1")))
	ct.Expect(t, c, ingress.Ignored, body(ct.Edit(ofType("com.example.exact.v1"), `"patient"`, `"type":"`+completedv1.Type+`","patient"`)))
	binary := ct.Attributes(1)
	binary[len(binary)-1].Value = "com.example.exact.v1"
	ct.Expect(t, c, ingress.Ignored, ingress.Delivery{Body: ct.Payload(1), Attributes: binary})
	for _, contentType := range []string{"application/json", "application/protobuf", ""} {
		binary[0].Value = contentType
		attributes := binary
		if contentType == "" {
			attributes = binary[1:]
		}
		ct.Expect(t, c, ingress.Ignored, ingress.Delivery{Body: []byte("\x0a\x06Ingrid\xff"), Attributes: attributes})
	}
	require.Empty(t, rejected.All())

	ct.Expect(t, c, ingress.Quarantined, body(ct.Invalid(1)))
	ct.Expect(t, c, ingress.Quarantined, body(ofType("com.example.exact.v10")))
	ct.Expect(t, c, ingress.Quarantined, ingress.Delivery{Body: ofType("com.example.exact.v1"), Sender: "stranger"})
}

// unversioned hides an inbox's HandledVersion method.
type unversioned struct{ ingress.Inbox }

func TestSkippingANewerVersionIsAWarning(t *testing.T) {
	for name, test := range map[string]struct {
		inbox         ingress.Inbox
		first, second []byte
		level         string
	}{
		"v2 after v1":          {nil, invoiceV1("evt_1", ""), invoiceV2("evt_2"), "WARN"},
		"v2 with the id of v1": {nil, invoiceV1("evt_1", ""), invoiceV2("evt_1"), "WARN"},
		"v2 after unknown":     {unversioned{new(ingress.MemoryInbox)}, invoiceV1("evt_1", ""), invoiceV2("evt_2"), "WARN"},
		"v1 after v2":          {nil, invoiceV2("evt_1"), invoiceV1("evt_2", ""), "INFO"},
		"v2 after v2":          {nil, invoiceV2("evt_1"), invoiceV2("evt_2"), "INFO"},
		"v1 after v1":          {nil, invoiceV1("evt_1", ""), invoiceV1("evt_2", ""), "INFO"},
	} {
		t.Run(name, func(t *testing.T) {
			var logged ct.Log
			c := ct.NewConsumer(t, ingress.Config{Inbox: test.inbox, Logger: logged.Logger()}, ct.Accept,
				ingress.On(new(ct.Recorder[approvedv1.Event]).Add), ingress.On(new(ct.Recorder[approvedv2.Event]).Add))
			ct.Expect(t, c, ingress.Handled, body(test.first))
			require.Empty(t, logged.String())
			_, err := c.Receive(t.Context(), body(test.second))
			require.NoError(t, err)
			assert.Regexp(t, "^[^\n]*level="+test.level+`[^\n]*outcome="duplicate[^\n]*\n$`, logged.String())
		})
	}
}

func TestUpgradeRunsOnceAfterAnOlderVersion(t *testing.T) {
	for name, inbox := range map[string]ingress.Inbox{"versioned": new(ingress.MemoryInbox), "unversioned": unversioned{new(ingress.MemoryInbox)}} {
		t.Run(name, func(t *testing.T) {
			var handled, upgraded ct.Recorder[approvedv2.Event]
			failure := io.EOF
			c := ct.NewConsumer(t, ingress.Config{Inbox: inbox}, ct.Accept, ingress.On(new(ct.Recorder[approvedv1.Event]).Add),
				ingress.OnWithUpgrade(handled.Add, func(ctx context.Context, e approvedv2.Event) error {
					if failure != nil {
						return failure
					}
					return upgraded.Add(ctx, e)
				}))
			ct.Expect(t, c, ingress.Handled, body(invoiceV1("evt_1", "")))
			_, err := c.Receive(t.Context(), body(invoiceV2("evt_2")))
			require.ErrorIs(t, err, io.EOF)
			failure = nil
			ct.Expect(t, c, ingress.Handled, body(invoiceV2("evt_2")))
			ct.Expect(t, c, ingress.DuplicateDelivery, body(invoiceV2("evt_2")))
			ct.Expect(t, c, ingress.DuplicateFact, body(invoiceV2("evt_3")))
			assert.Len(t, upgraded.All(), 1)

			next := body(ct.Edit(invoiceV2("evt_4"), "4.2e1", "43"))
			ct.Expect(t, c, ingress.Handled, next)
			ct.Expect(t, c, ingress.DuplicateDelivery, next)
			ct.Expect(t, c, ingress.DuplicateFact, body(ct.Edit(invoiceV1("evt_5", ""), "42}", "43}")))
			assert.Len(t, handled.All(), 1)
			assert.Len(t, upgraded.All(), 1)
		})
	}
}

func TestUpgradeNeedsABusinessKey(t *testing.T) {
	handle := new(ct.Recorder[eventcontract.Event[ct.Ping]]).Add
	_, err := ingress.New(ingress.Config{Name: "crm"}, ingress.OnWithUpgrade(handle, handle))
	assert.ErrorContains(t, err, "has no x-key")
}
