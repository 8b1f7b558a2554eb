package sqlstore

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
)

// This file holds the stored forms of a quarantined message's parts. They are
// spelled out here so that no change to a Go type can change them.

const attributePrefix = "attribute."

// encodeTransport writes all of a delivery but its body and time as a URL
// query, which keeps any bytes, stays readable and has one spelling.
func encodeTransport(d ingress.Delivery) string {
	values := url.Values{"sender": {d.Sender}, "tenant": {d.Tenant}}
	if d.Bare != nil {
		values.Set("bare.type", d.Bare.Type)
		values.Set("bare.source", d.Bare.Source)
	}
	for _, a := range d.Attributes {
		values.Add(attributePrefix+a.Name, a.Value)
	}
	return values.Encode()
}

// decodeTransport does not use url.ParseQuery, which refuses long lists that Encode writes.
func decodeTransport(text string) (ingress.Delivery, error) {
	var d ingress.Delivery
	for pair := range strings.SplitSeq(text, "&") {
		escapedName, escapedValue, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(escapedName)
		value, valueErr := url.QueryUnescape(escapedValue)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return d, fmt.Errorf("column transport: %w", err)
		}
		if strings.HasPrefix(name, "bare.") && d.Bare == nil {
			d.Bare = new(ingress.Bare)
		}
		switch name {
		case "sender":
			d.Sender = value
		case "tenant":
			d.Tenant = value
		case "bare.type":
			d.Bare.Type = value
		case "bare.source":
			d.Bare.Source = value
		default:
			d.Attributes = append(d.Attributes, ingress.Attribute{Name: strings.TrimPrefix(name, attributePrefix), Value: value})
		}
	}
	return d, nil
}

// digest is the same for every redelivery of a message.
func digest(transport string, body []byte) []byte {
	h := sha256.New()
	h.Write([]byte(transport + "\n")) // A query holds no line break.
	h.Write(body)
	return h.Sum(nil)
}

type storedViolation struct {
	Pointer string `json:"pointer"`
	Rule    string `json:"rule"`
	Detail  string `json:"detail"`
}

func encodeViolations(violations []eventcontract.Violation) (string, error) {
	stored := make([]storedViolation, len(violations))
	for i, v := range violations {
		stored[i] = storedViolation{Pointer: v.Pointer, Rule: v.Rule, Detail: v.Detail}
	}
	text, err := json.Marshal(stored)
	return string(text), err
}

func decodeViolations(text string) ([]eventcontract.Violation, error) {
	var stored []storedViolation
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, fmt.Errorf("column violations: %w", err)
	}
	var violations []eventcontract.Violation
	for _, v := range stored {
		violations = append(violations, eventcontract.Violation{Pointer: v.Pointer, Rule: v.Rule, Detail: v.Detail})
	}
	return violations, nil
}
