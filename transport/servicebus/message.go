package servicebus

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/messaging/azservicebus"

	"github.com/eventcontract/eventcontract/ingress"
)

// propertyPrefix marks the application properties that are CloudEvents attributes.
const propertyPrefix = "cloudEvents_"

// bodyOf returns a body as bytes, and false for an AMQP sequence or a value that has no such form.
func bodyOf(body azservicebus.AMQPAnnotatedMessageBody) ([]byte, bool) {
	switch value := body.Value.(type) {
	case string:
		return []byte(value), true
	case []byte:
		return value, true
	case nil:
		if len(body.Data) == 1 {
			return body.Data[0], true
		}
		return bytes.Join(body.Data, nil), len(body.Sequence) == 0
	}
	return nil, false
}

// attributesOf returns the envelope of a message in binary mode, and nil for
// any other. A structured message need not have a content type, and may repeat
// attributes as properties, so only a specversion property marks binary mode.
func attributesOf(m *azservicebus.ReceivedMessage) []ingress.Attribute {
	var contentType string
	if m.ContentType != nil {
		contentType = *m.ContentType
	}
	if strings.HasPrefix(strings.ToLower(contentType), "application/cloudevents") {
		return nil
	}
	var attributes []ingress.Attribute
	for key, value := range m.ApplicationProperties {
		name, ok := strings.CutPrefix(key, propertyPrefix)
		if !ok {
			name, ok = strings.CutPrefix(key, "cloudEvents:")
		}
		if ok && value != nil {
			attributes = append(attributes, ingress.Attribute{Name: name, Value: textOf(value)})
		}
	}
	if !slices.ContainsFunc(attributes, func(a ingress.Attribute) bool { return a.Name == "specversion" }) {
		return nil
	}
	if contentType != "" {
		attributes = append(attributes, ingress.Attribute{Name: "datacontenttype", Value: contentType})
	}
	// A fixed order lets a quarantine recognize a message that is delivered twice.
	slices.SortFunc(attributes, func(a, b ingress.Attribute) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Value, b.Value))
	})
	return slices.Compact(attributes)
}

// textOf returns the text that CloudEvents defines for an AMQP value.
func textOf(value any) string {
	switch v := value.(type) {
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case []byte:
		return base64.StdEncoding.EncodeToString(v)
	}
	return fmt.Sprint(value)
}
