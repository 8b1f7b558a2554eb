//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/eventcontract/eventcontract/integration/bench/race"
)

//go:embed testdata/order.schema.json
var orderSchema []byte

// ownContracts returns the built-in workloads. Hearing tests are mostly
// numbers and enums; orders are mostly text, with escapes and accents.
func ownContracts() []contract {
	screening := contract{name: "screening", catalog: "listo", folder: "screening/completed/v1", eventType: "com.auditdata.listo.screening.completed.v1"}
	screening.add(race.Small, "screening", "", `{"id":1138291}`)
	screening.add(race.Unknown, "screening-hearing", "", `{"id":1138291,`+hearingPayload(14)[1:])
	screening.add(race.Unknown, "screening-order", "", `{"id":1138291,`+orderPayload(4)[1:])
	screening.add(race.Unknown, "screening-order-large", "", `{"id":1138291,`+orderPayload(300)[1:])

	invoice := contract{name: "invoice", catalog: "example", folder: "invoice/approved/v1", eventType: "com.example.invoice.approved"}
	invoice.add(race.Small, "invoice", `"subject":"invoices/inv_1042",`, `{"invoiceId":"inv_1042","status":"approved","sequence":42}`)

	return []contract{screening, invoice, hearingContract(), orderContract()}
}

func orderContract() contract {
	order := contract{name: "order", catalog: "example", folder: "order/placed/v1", schema: orderSchema, eventType: "com.example.order.placed.v1"}
	const flow = `"tenantid":"tenant_17","correlationid":"checkout-88213",`
	order.add(race.Medium, "order", flow, orderPayload(4))
	order.add(race.Large, "order", flow, orderPayload(300))
	order.add(race.Indented, "order", flow, orderPayload(4))
	return order
}

func hearingContract() contract {
	hearing := contract{name: "hearing", catalog: "example", folder: "hearing/tested/v1", eventType: "com.example.hearing.tested.v1"}
	hearing.add(race.Medium, "hearing", "", hearingPayload(14))
	hearing.add(race.Large, "hearing", "", hearingPayload(1100))
	hearing.add(race.Indented, "hearing", "", hearingPayload(14))
	return hearing
}

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// cycle picks a choice in an order that does not repeat soon.
func cycle(i int, choices ...string) string { return choices[(i*i/3+i)%len(choices)] }

func hearingPayload(thresholds int) string {
	ears := list(2, func(ear int) string {
		return fmt.Sprintf(`{"side":%q,"thresholds":%s}`, cycle(ear, "left", "right"), list(thresholds/2, func(i int) string {
			return fmt.Sprintf(`{"frequency":%d,"level":%s,"conduction":%q%s}`, 125<<(i%7),
				cycle(i+ear, "15", "22.5", "40", "-5", "67.5", "null", "105"), cycle(i, "air", "air", "bone"), cycle(i, "", `,"masked":true`, "", `,"masked":false`, ""))
		}))
	})
	return `{"testId":"2f91c6d8-7a03-4e5b-8c14-d6b9e0a3f572","startedAt":"2026-03-17T10:12:45+01:00",` +
		`"device":{"model":"Audiomètre 300","serial":"AM-204817","calibratedOn":"2025-11-04"},"ambientNoise":31.5,"ears":` + ears +
		`,"outcome":{"kind":"referred","specialty":"otolaryngology","urgent":false},` +
		`"notes":"Søren reports a \"blocked\" right ear since January.\nNo response at 4 kHz; r\u00e9p\u00e9ter after treatment.",` +
		`"labels":{"room":"2","campaign":"spring-2026"}}`
}

func orderPayload(lines int) string {
	return `{"orderId":"c41e8d06-27fa-4b93-8e55-0d6a7b3f92c8","placedAt":"2026-03-17T09:41:25Z","channel":"web","currency":"EUR",` +
		`"customer":{"id":5820417,"name":"Zoë Müller-Åberg","phone":null,"newsletter":true},` +
		`"shipTo":{"street":"12 Rue de l'Église\nBâtiment C","city":"Besançon","postalCode":"25000","country":"FR"},"lines":` +
		list(lines, func(i int) string {
			return fmt.Sprintf(`{"sku":"SKU-%06d","title":"%s","description":"%s","quantity":%d,"unitPrice":%d.%d5,"tags":%s}`, 104729*(i+1)%1000000,
				cycle(i, "Stoneware mug", "Crème brûlée torch", `Monitor stand, 27\"`, "Linen table cloth", "Wool socks"),
				cycle(i+1, "Glazed by hand, so that no two are quite alike. Safe in the dishwasher and the microwave oven.",
					`Two parts:\n\t1. base\n\t2. riser. See C:\\Manuals\\stand.pdf before you start.`,
					"Tissé à la main dans les Vosges, lavable à 40 °C.", "Ships in recycled cardboard within two working days."),
				1+i%4, 3+i*37%180, i%10, cycle(i, `["kitchen","gift"]`, `[]`, `["office"]`))
		}) + `,"comment":"Please ring twice \u2014 the bell is quiet 🔔"}`
}
