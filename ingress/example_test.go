package ingress_test

import (
	"context"
	"fmt"
	"log"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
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
