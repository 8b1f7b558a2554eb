package cesdk_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	cecontext "github.com/cloudevents/sdk-go/v2/context"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
	confluent "github.com/eventcontract/eventcontract/transport/cesdk/testdata/kafka_confluent"
)

// isPermanent reports whether a consumer takes err as permanent.
func isPermanent(t *testing.T, err error) bool {
	c := ct.NewConsumer(t, ingress.Config{}, func(context.Context, completedv1.Event) error { return err })
	return c.Deliver(t.Context(), ingress.Delivery{Body: ct.Screening(1, 1)}, nil).Refusal != nil
}

func TestSendOverHTTP(t *testing.T) {
	body := ct.Edit(ct.Screening(1, 1), `"data":`, "\n \"data\" : ")
	for status, permanent := range map[int]bool{204: false, 400: true, 401: false, 413: true, 503: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			got, _ := io.ReadAll(r.Body)
			assert.Equal(t, body, got)
			assert.Equal(t, "application/cloudevents+json", r.Header.Get("Content-Type"))
			http.Error(w, ct.Secret, status)
		}))
		t.Cleanup(server.Close)
		sender, err := cehttp.New(cehttp.WithTarget(server.URL))
		require.NoError(t, err)
		assert.True(t, isPermanent(t, cesdk.Send(t.Context(), sender, ct.Payload(1))), "the body is not a CloudEvent")

		err = cesdk.Send(binding.WithForceBinary(t.Context()), sender, body)
		if status == http.StatusNoContent {
			assert.NoError(t, err)
			continue
		}
		require.Error(t, err)
		assert.NotContains(t, err.Error(), ct.Secret)
		assert.Equal(t, permanent, isPermanent(t, err), status)
	}
}

func TestSendReadsTheStatusAfterTheSDKsOwnRetries(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, ct.Secret, http.StatusBadRequest) }))
	defer server.Close()
	sender, err := cehttp.New(cehttp.WithTarget(server.URL))
	require.NoError(t, err)
	err = cesdk.Send(cecontext.WithRetriesConstantBackoff(t.Context(), time.Millisecond, 1), sender, ct.Screening(1, 1))
	require.Error(t, err)
	assert.NotContains(t, err.Error(), ct.Secret)
	assert.True(t, isPermanent(t, err))
}

func TestSendRefusesASenderThatDoesNotWaitForTheBroker(t *testing.T) {
	err := cesdk.Send(t.Context(), confluent.New(), ct.Screening(1, 1))
	require.ErrorContains(t, err, "does not wait for the broker")
	assert.False(t, isPermanent(t, err))
}
