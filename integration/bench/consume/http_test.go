package consume

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	testedv1 "github.com/eventcontract/eventcontract/examples/catalog/events/hearing/tested/v1"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

// BenchmarkHTTP gives the time of sdk-go's receiver over ours: of the handlers
// alone, and with a client and a connection on loopback. Only ours de-duplicates.
func BenchmarkHTTP(b *testing.B) {
	ours, err := cesdk.NewHandler(newConsumer(b, nil, accept), cesdk.HandlerConfig{
		Authenticate: func(*http.Request) (cesdk.Peer, error) { return cesdk.Peer{Tenant: "clinic"}, nil },
	})
	require.NoError(b, err)
	theirs := sdkReceiver(b)
	for _, mode := range []string{"structured", "binary"} {
		for _, way := range []string{"handler", "loopback"} {
			b.Run(mode+"/"+way, func(b *testing.B) {
				compare(b, 20, "sdk", poster(b, theirs, mode, way), "ours", poster(b, ours, mode, way))
			})
		}
	}
}

// sdkReceiver checks each payload with the reference validator, and then uses it as the validator parsed it.
func sdkReceiver(b *testing.B) http.Handler {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("../../../examples/catalog/schemas/hearing/tested/v1/payload.schema.json")
	require.NoError(b, err)
	protocol, err := cloudevents.NewHTTP()
	require.NoError(b, err)
	handler, err := cloudevents.NewHTTPReceiveHandler(b.Context(), protocol, func(e cloudevents.Event) error {
		payload, err := jsonschema.UnmarshalJSON(bytes.NewReader(e.Data()))
		if err != nil {
			return err
		}
		return schema.Validate(payload)
	})
	require.NoError(b, err)
	return handler
}

// poster returns a function that posts one new event to a handler.
func poster(b *testing.B, handler http.Handler, mode, way string) func() {
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	events := newStream()
	return func() {
		e := events.next()
		body, header := e.body, http.Header{"Content-Type": {"application/cloudevents+json"}}
		if mode == "binary" {
			body, header = e.payload, http.Header{
				"Content-Type": {"application/json"}, "Ce-Specversion": {"1.0"}, "Ce-Id": {string(e.id)},
				"Ce-Source": {"https://example.com/clinic"}, "Ce-Type": {testedv1.Type}, "Ce-Time": {"2026-03-17T10:24:10Z"},
			}
		}
		request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, server.URL, bytes.NewReader(body))
		require.NoError(b, err)
		request.Header = header
		var status int
		if way == "handler" {
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, request)
			status = response.Code
		} else {
			response, err := server.Client().Do(request)
			require.NoError(b, err)
			require.NoError(b, response.Body.Close())
			status = response.StatusCode
		}
		if status >= http.StatusMultipleChoices {
			b.Fatal(status)
		}
	}
}
