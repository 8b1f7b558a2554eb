package cesdk_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/eventcontract/eventcontract"
	completedv1 "github.com/eventcontract/eventcontract/events/screening/completed/v1"
	"github.com/eventcontract/eventcontract/ingress"
	ct "github.com/eventcontract/eventcontract/internal/consumetest"
	"github.com/eventcontract/eventcontract/transport/cesdk"
)

func structured() http.Header {
	return http.Header{"Content-Type": {"Application/CloudEvents+JSON; charset=utf-8"}}
}

func batch() http.Header { return http.Header{"Content-Type": {"application/cloudevents-batch+json"}} }

func binary(emission int) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for _, a := range ct.Attributes(emission)[1:] {
		header.Set("ce-"+a.Name, a.Value)
	}
	return header
}

func with(header http.Header, name string, values ...string) http.Header {
	header[name] = values
	return header
}

func list(events ...[]byte) []byte {
	return []byte("[" + string(bytes.Join(events, []byte(","))) + "]")
}

// Screenings with these ids make the handler fail.
const failing, permanent = 500, 422

func newHandler(t *testing.T, config ingress.Config, handled *ct.Recorder[completedv1.Event]) http.Handler {
	t.Helper()
	config.Limits.MaxBytes = 2000
	config.Authorize = func(_ context.Context, sender string, _ eventcontract.Envelope) (bool, error) {
		return sender == "listo", nil
	}
	c := ct.NewConsumer(t, config, func(ctx context.Context, e completedv1.Event) error {
		switch e.Data.ID {
		case failing:
			return errors.New(ct.Secret)
		case permanent:
			return ingress.Permanent(errors.New(ct.Secret))
		}
		assert.Equal(t, "clinic", ingress.DeliveryFrom(ctx).Tenant)
		return handled.Add(ctx, e)
	})
	handler, err := cesdk.NewHandler(c, cesdk.HandlerConfig{MaxBatch: 4, Authenticate: func(r *http.Request) (cesdk.Peer, error) {
		switch sender := cmp.Or(r.Header.Get("Authorization"), "listo"); sender {
		case "forged":
			return cesdk.Peer{}, errors.New(ct.Secret)
		case "unsure":
			return cesdk.Peer{}, fmt.Errorf("%w: %s", ingress.ErrUnavailable, ct.Secret)
		case "signed":
			_, err := io.ReadAll(r.Body)
			return cesdk.Peer{Sender: "listo", Tenant: "clinic"}, cmp.Or(err, r.Body.Close())
		case "peeked":
			_, err := r.Body.Read(make([]byte, 9))
			return cesdk.Peer{Sender: "listo", Tenant: "clinic"}, err
		default:
			return cesdk.Peer{Sender: sender, Tenant: "clinic"}, nil
		}
	}})
	require.NoError(t, err)
	return handler
}

func send(t *testing.T, handler http.Handler, method string, header http.Header, body io.Reader) *httptest.ResponseRecorder {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, "/", body)
	request.Header = header
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	assert.NotContains(t, response.Body.String(), ct.Secret)
	return response
}

func post(t *testing.T, handler http.Handler, header http.Header, body []byte) *httptest.ResponseRecorder {
	t.Helper()
	return send(t, handler, http.MethodPost, header, bytes.NewReader(body))
}

func TestHandlerNeedsAnAuthenticator(t *testing.T) {
	_, err := cesdk.NewHandler(ct.NewConsumer(t, ingress.Config{}, ct.Accept), cesdk.HandlerConfig{})
	assert.ErrorContains(t, err, "Authenticate is required")
}

func TestHandlerStatuses(t *testing.T) {
	good := ct.Screening(1, 1)
	huge := append(bytes.Repeat([]byte(" "), 2000), good...)
	for name, test := range map[string]struct {
		header          http.Header
		body            []byte
		status, handled int
	}{
		"structured":             {structured(), good, 204, 1},
		"structured, ce- header": {with(structured(), "Ce-Id", "ignored"), good, 204, 1},
		"body read to verify":    {with(structured(), "Authorization", "signed"), good, 204, 1},
		"body read in part":      {with(structured(), "Authorization", "peeked"), good, 204, 1},
		"batch with a BOM":       {batch(), []byte("\ufeff\r\n[" + string(good) + "]\r\n"), 204, 1},
		"binary":                 {binary(1), ct.Payload(1), 204, 1},
		"content type twice":     {with(binary(1), "Ce-Datacontenttype", "application/json"), ct.Payload(1), 204, 1},
		"two content types":      {with(binary(1), "Ce-Datacontenttype", "text/xml"), ct.Payload(1), 400, 0},
		"batch":                  {batch(), list(good, good, ct.Screening(2, 2)), 204, 2},
		"full batch":             {batch(), list(good, good, good, good), 204, 1},
		"empty batch":            {batch(), list(), 204, 0},
		"malformed":              {structured(), good[:len(good)-4], 400, 0},
		"invalid":                {structured(), ct.Invalid(1), 400, 0},
		"unknown type":           {structured(), ct.Edit(good, ".v1", ".v9"), 400, 0},
		"binary, no id":          {with(binary(1), "Ce-Id"), ct.Payload(1), 400, 0},
		"binary, two ids":        {with(binary(1), "Ce-Id", ct.EventID(1), ct.EventID(2)), ct.Payload(1), 400, 0},
		"binary, bad time":       {with(binary(1), "Ce-Time", "noon"), ct.Payload(1), 400, 0},
		"binary, no name":        {with(binary(1), "Ce-", "x"), ct.Payload(1), 400, 0},
		"binary, overlong UTF-8": {with(binary(1), "Ce-Subject", "%C0%A0"), ct.Payload(1), 400, 0},
		"batch, not a list":      {batch(), good, 400, 0},
		"batch, one invalid":     {batch(), list(ct.Invalid(2), good), 400, 1},
		"unauthenticated":        {with(structured(), "Authorization", "forged"), good, 401, 0},
		"unauthorized":           {with(structured(), "Authorization", "stranger"), good, 403, 0},
		"too large":              {structured(), huge, 413, 0},
		"too large to verify":    {with(structured(), "Authorization", "signed"), huge, 413, 0},
		"batch, too long":        {batch(), list(good, good, good, good, good), 413, 0},
		"plain JSON":             {http.Header{"Content-Type": {"application/json"}}, good, 415, 0},
		"another format":         {with(binary(1), "Content-Type", "application/cloudevents+avro"), good, 415, 0},
		"compressed":             {with(structured(), "Content-Encoding", "gzip"), good, 415, 0},
		"permanent failure":      {structured(), ct.Screening(1, permanent), 422, 0},
		"failure":                {structured(), ct.Screening(1, failing), 503, 0},
		"cannot authenticate":    {with(structured(), "Authorization", "unsure"), good, 503, 0},
	} {
		t.Run(name, func(t *testing.T) {
			var handled ct.Recorder[completedv1.Event]
			response := post(t, newHandler(t, ingress.Config{}, &handled), test.header, test.body)
			assert.Equal(t, test.status, response.Code, response.Body.String())
			assert.Len(t, handled.All(), test.handled)
			assert.Equal(t, test.status == http.StatusUnauthorized, response.Header().Get("WWW-Authenticate") == "Bearer")
		})
	}
}

func TestHandlerRefusesEndlessAndTruncatedBodies(t *testing.T) {
	handler := newHandler(t, ingress.Config{}, new(ct.Recorder[completedv1.Event]))
	endless := rand.NewChaCha8([32]byte{})
	assert.Equal(t, http.StatusRequestEntityTooLarge, send(t, handler, http.MethodPost, structured(), endless).Code)
	assert.Equal(t, http.StatusRequestTimeout, send(t, handler, http.MethodPut, structured(), iotest.ErrReader(io.ErrUnexpectedEOF)).Code)
	assert.Equal(t, http.StatusMethodNotAllowed, send(t, handler, http.MethodGet, structured(), endless).Code)
}

func TestBatchAnswersForEachEvent(t *testing.T) {
	var handled ct.Recorder[completedv1.Event]
	var rejected ct.Recorder[ingress.Rejected]
	handler := newHandler(t, ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}, &handled)
	events := list(ct.Invalid(1), ct.Screening(2, failing), ct.Screening(3, 3))
	for _, last := range []string{"handled", "duplicate (delivery key)"} {
		response := post(t, handler, batch(), events)
		assert.Equal(t, http.StatusServiceUnavailable, response.Code)
		var answer struct {
			Events []struct{ ID, Outcome, Stage string }
		}
		require.NoError(t, json.Unmarshal(response.Body.Bytes(), &answer))
		assert.Equal(t, []struct{ ID, Outcome, Stage string }{
			{ct.EventID(1), "refused", "payload"}, {ct.EventID(2), "retry", ""}, {ct.EventID(3), last, ""},
		}, answer.Events)
	}
	assert.Len(t, handled.All(), 1)
	assert.Equal(t, ct.Invalid(1), rejected.All()[0].Body)
}

func TestFailedQuarantineAsksForTheEventAgain(t *testing.T) {
	full := ingress.QuarantineFunc(func(context.Context, ingress.Rejected) error { return errors.New(ct.Secret) })
	response := post(t, newHandler(t, ingress.Config{Quarantine: full}, nil), structured(), ct.Invalid(1))
	assert.Equal(t, http.StatusServiceUnavailable, response.Code)
}

func TestMalformedEventDoesNotAffectItsBatch(t *testing.T) {
	for _, member := range []string{`"id":2`, "\"a\":\"\xff\"", `"a":"\ud800"`, `"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300)} {
		var handled ct.Recorder[completedv1.Event]
		var rejected ct.Recorder[ingress.Rejected]
		malformed := ct.Edit(ct.Screening(2, 2), `"patient"`, member+`,"patient"`)
		handler := newHandler(t, ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}, &handled)
		post(t, handler, batch(), list(ct.Screening(1, 1), malformed, ct.Screening(3, 3)))
		assert.Len(t, handled.All(), 2)
		require.Len(t, rejected.All(), 1)
		assert.Equal(t, malformed, rejected.All()[0].Body)
	}
}

func TestMalformedBatchIsQuarantinedWhole(t *testing.T) {
	good := string(ct.Screening(1, 1))
	for _, events := range []string{"", "[", "[" + good, "[" + good + ",{]", "[" + good + ",]", "[" + good + good + "]", "[" + good + "}", "[" + good + "]]", "[]" + good} {
		var rejected ct.Recorder[ingress.Rejected]
		response := post(t, newHandler(t, ingress.Config{Quarantine: ingress.QuarantineFunc(rejected.Add)}, nil), batch(), []byte(events))
		assert.Equal(t, http.StatusBadRequest, response.Code)
		require.Len(t, rejected.All(), 1, events)
		assert.Equal(t, events, string(rejected.All()[0].Body))
	}
}
