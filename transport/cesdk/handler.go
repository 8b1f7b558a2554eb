package cesdk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/wire"
)

// HandlerConfig sets up [NewHandler]. Only Authenticate is required.
type HandlerConfig struct {
	// Authenticate verifies who sent a request, before its body is read. An error
	// refuses the request, unless it is [ingress.ErrUnavailable], which asks for
	// it again; its text is never sent. To check a signature, it may read the
	// body, which is capped, and need not put it back.
	Authenticate func(r *http.Request) (Peer, error)
	// Challenge is the WWW-Authenticate header of a 401. The default is "Bearer".
	Challenge string
	// MaxBatch is the most events in a batch. The default is 1,000.
	MaxBatch int
}

type handler struct {
	HandlerConfig
	consumer *ingress.Consumer
	maxBytes int64
}

// NewHandler returns a handler that gives a consumer the events of POST and PUT
// requests in structured, binary and batch mode. The consumer's size limit caps
// each body. It answers 204 if every event was handled or a duplicate, 503 if
// any must be sent again, and otherwise 4xx, with a JSON list of the outcomes.
//
// A consumer with no quarantine leaves a refused event with its sender.
func NewHandler(c *ingress.Consumer, config HandlerConfig) (http.Handler, error) {
	switch {
	case c == nil:
		return nil, errors.New("cesdk: the consumer is nil")
	case config.Authenticate == nil:
		return nil, errors.New("cesdk: HandlerConfig.Authenticate is required")
	case config.MaxBatch < 0:
		return nil, errors.New("cesdk: HandlerConfig.MaxBatch is negative")
	}
	config.Challenge, config.MaxBatch = cmp.Or(config.Challenge, "Bearer"), cmp.Or(config.MaxBatch, 1000)
	return &handler{HandlerConfig: config, consumer: c, maxBytes: int64(wire.Limits(c.Limits()).Bytes())}, nil
}

// leaveWithSender is the quarantine when there is no other: the answer says that the event was not taken.
var leaveWithSender = ingress.QuarantineFunc(func(context.Context, ingress.Rejected) error { return nil })

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	deliveries, problem := h.deliveries(w, r)
	if problem != nil {
		problem.write(w)
		return
	}
	reports := make([]ingress.Report, len(deliveries))
	for i, d := range deliveries {
		reports[i] = h.consumer.Deliver(r.Context(), d, leaveWithSender)
	}
	answerFor(reports).write(w)
}

// deliveries returns a request's events, or the answer to a request that yields none.
func (h *handler) deliveries(w http.ResponseWriter, r *http.Request) ([]ingress.Delivery, *answer) {
	if r.Method != http.MethodPost && r.Method != http.MethodPut {
		w.Header().Set("Allow", "POST, PUT")
		return nil, failure(http.StatusMethodNotAllowed, "send events with POST or PUT")
	}
	var body bytes.Buffer
	unread, shown := http.MaxBytesReader(w, r.Body, h.maxBytes), *r
	shown.Body = io.NopCloser(io.TeeReader(unread, &body))
	peer, problem := h.authenticate(w, &shown)
	if problem != nil {
		return nil, problem
	}
	if coding := r.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return nil, failure(http.StatusUnsupportedMediaType, "send the body with no Content-Encoding")
	}

	d := ingress.Delivery{Sender: peer.Sender, Tenant: peer.Tenant}
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	mediaType = strings.ToLower(strings.TrimSpace(mediaType))
	if !strings.HasPrefix(mediaType, "application/cloudevents") {
		d.Attributes = attributesOf(r.Header)
	}
	if d.Attributes == nil && mediaType != event.ApplicationCloudEventsJSON && mediaType != event.ApplicationCloudEventsBatchJSON {
		return nil, failure(http.StatusUnsupportedMediaType,
			"send "+event.ApplicationCloudEventsJSON+", "+event.ApplicationCloudEventsBatchJSON+" or ce- headers")
	}
	if problem := h.readRest(&body, unread, r.ContentLength); problem != nil {
		return nil, problem
	}
	d.Body = body.Bytes()
	if mediaType == event.ApplicationCloudEventsBatchJSON {
		return h.split(d)
	}
	return []ingress.Delivery{d}, nil
}

func (h *handler) authenticate(w http.ResponseWriter, r *http.Request) (Peer, *answer) {
	peer, err := h.Authenticate(r)
	switch {
	case err == nil:
		return peer, nil
	case errors.Is(err, ingress.ErrUnavailable):
		return Peer{}, failure(http.StatusServiceUnavailable, "authentication is unavailable")
	case overCap(err):
		return Peer{}, h.tooLarge()
	}
	w.Header().Set("WWW-Authenticate", h.Challenge)
	return Peer{}, failure(http.StatusUnauthorized, "the request is not authenticated")
}

func (h *handler) readRest(body *bytes.Buffer, unread io.Reader, contentLength int64) *answer {
	if contentLength > h.maxBytes {
		return h.tooLarge()
	}
	const trusted = 64 << 10 // A larger Content-Length earns its memory as the bytes come.
	body.Grow(int(min(max(contentLength, 0), trusted)) + bytes.MinRead)
	switch _, err := body.ReadFrom(unread); {
	case overCap(err):
		return h.tooLarge()
	case err != nil: // The event is not at fault, so the sender should try again.
		return failure(http.StatusRequestTimeout, "the body did not arrive whole")
	}
	return nil
}

func (h *handler) tooLarge() *answer {
	return failure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", h.maxBytes))
}

func overCap(err error) bool {
	_, over := errors.AsType[*http.MaxBytesError](err)
	return over
}
