package ingress_test

import (
	"context"
	"fmt"
	"log"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	approvedv2 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v2"
	"github.com/eventcontract/eventcontract/ingress"
)

func Example() {
	consumer, err := ingress.New(ingress.Config{
		Name: "crm",
		Quarantine: ingress.QuarantineFunc(func(_ context.Context, r ingress.Rejected) error {
			fmt.Println("kept", len(r.Body), "bytes, refused at stage", r.Stage)
			return nil
		}),
	}, ingress.On(func(ctx context.Context, e completedv1.Event) error {
		fmt.Println("screening", e.Data.ID, "of", ingress.DeliveryFrom(ctx).Tenant)
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}

	const source = "https://api.sandbox.example/screener"
	event, err := completedv1.New(source, completedv1.Data{ID: 1138291}).Encode()
	if err != nil {
		log.Fatal(err)
	}
	for _, delivery := range []ingress.Delivery{
		{Tenant: "clinic-7", Body: event},
		{Tenant: "clinic-7", Body: event},
		{Tenant: "clinic-7", Body: []byte(`{"id":1138291}`), Bare: &ingress.Bare{Type: completedv1.Type, Source: source}},
		{Tenant: "clinic-7", Body: []byte(`not JSON`)},
	} {
		fmt.Println(consumer.Receive(context.Background(), delivery))
	}
	// Output:
	// screening 1138291 of clinic-7
	// handled <nil>
	// duplicate (delivery key) <nil>
	// duplicate (business key) <nil>
	// kept 8 bytes, refused at stage syntax
	// quarantined <nil>
}

func ExampleOnWithUpgrade() {
	consumer, err := ingress.New(ingress.Config{Name: "billing"},
		ingress.On(func(_ context.Context, e approvedv1.Event) error {
			fmt.Println("insert", e.Data.InvoiceID)
			return nil
		}),
		ingress.OnWithUpgrade(func(_ context.Context, e approvedv2.Event) error {
			fmt.Println("insert", e.Data.InvoiceID, "with the amount", e.Data.Amount)
			return nil
		}, func(_ context.Context, e approvedv2.Event) error {
			fmt.Println("set the amount of", e.Data.InvoiceID, "to", e.Data.Amount)
			return nil
		}))
	if err != nil {
		log.Fatal(err)
	}

	// The producer publishes one approval in both versions, and v1 arrives first.
	const envelope = `{"specversion":"1.0","id":%q,"source":"https://example.com/erp","type":%q,"time":"2026-03-17T14:30:00Z","data":%s}`
	for _, body := range [][]byte{
		fmt.Appendf(nil, envelope, "evt_1", approvedv1.Type, `{"invoiceId":"inv_1042","sequence":1,"status":"approved"}`),
		fmt.Appendf(nil, envelope, "evt_2", approvedv2.Type, `{"invoiceId":"inv_1042","sequence":1,"approvalStatus":"approved","amount":4500}`),
	} {
		if _, err := consumer.Receive(context.Background(), ingress.Delivery{Body: body}); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// insert inv_1042
	// set the amount of inv_1042 to 4500
}

func ExampleIgnore() {
	consumer, err := ingress.New(ingress.Config{Name: "crm"},
		ingress.On(func(context.Context, completedv1.Event) error { return nil }),
		ingress.Ignore("com.example.user.*"))
	if err != nil {
		log.Fatal(err)
	}
	body := []byte(`{"specversion":"1.0","id":"1","source":"/accounts","type":"com.example.user.created.v3"}`)
	fmt.Println(consumer.Receive(context.Background(), ingress.Delivery{Body: body}))
	// Output: ignored <nil>
}
