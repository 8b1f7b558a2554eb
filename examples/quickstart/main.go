// Command quickstart produces, reads and consumes events, with no server.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	approvedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/invoice/approved/v1"
	"github.com/eventcontract/eventcontract/ingress"
)

// A source comes from configuration: each environment has its own.
const source = "https://api.sandbox.example/screener"

func main() {
	// Produce. New sets the id, the time and the type; Encode validates.
	body := must(completedv1.New(source, completedv1.Data{ID: 1138291}).Encode())

	// Read. Decode always validates.
	screening := must(completedv1.Decode(body))
	fmt.Println("decoded:", screening.Type, "for screening", screening.Data.ID)

	// The Sessions API returns a payload with no envelope. Unknown members are kept.
	session := []byte(`{"id":1138291,"notInTheContract":"kept"}`)
	fmt.Printf("bare payload: %s\n", must(json.Marshal(must(completedv1.DecodeData(session)))))

	// Derive an event. It gets its own id, and names its cause.
	invoice := approvedv1.New("https://example.com/erp", approvedv1.Data{
		InvoiceID: "inv_1042", Status: approvedv1.StatusApproved, Sequence: 42,
	}).CausedBy(screening.Envelope)
	derived := must(approvedv1.Decode(must(invoice.Encode())))
	cause, _ := derived.Extension("causationid")
	fmt.Println("derived:", derived.Type, "caused by the screening:", cause.String() == screening.ID)

	// A refusal says where and why, and never quotes the payload.
	invalid := bytes.Replace(body, []byte(`:1138291`), []byte(`:"Ingrid"`), 1)
	_, err := completedv1.Decode(invalid)
	fmt.Println("refused:", err)

	// Consume. Each screening is handled once, however often and in whatever form it comes.
	consumer := must(ingress.New(ingress.Config{
		Name:   "crm",
		Logger: slog.New(slog.DiscardHandler),
		Quarantine: ingress.QuarantineFunc(func(_ context.Context, r ingress.Rejected) error {
			fmt.Println("  the quarantine keeps a message refused at stage", r.Stage)
			return nil
		}),
	}, ingress.On(func(_ context.Context, e completedv1.Event) error {
		fmt.Println("  the handler gets screening", e.Data.ID)
		return nil
	})))
	deliver := func(what string, d ingress.Delivery) {
		fmt.Printf("%s: %s\n", what, must(consumer.Receive(context.Background(), d)))
	}
	fmt.Println()
	deliver("first delivery", ingress.Delivery{Body: body})
	deliver("delivered again", ingress.Delivery{Body: body})
	deliver("emitted again", ingress.Delivery{Body: must(completedv1.New(source, screening.Data).Encode())})
	deliver("fetched from the API", ingress.Delivery{Body: session, Bare: &ingress.Bare{Type: completedv1.Type, Source: source}})
	deliver("invalid", ingress.Delivery{Body: invalid})
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
