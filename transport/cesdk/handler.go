package cesdk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/wire"
)

// ErrUnavailable is for an authenticator that cannot decide at present. The
// answer is then 503, so that the sender tries again, and not 401.
var ErrUnavailable = errors.New("cesdk: authentication is unavailable")

// HandlerConfig sets up [NewHandler]. Only Authenticate is required.
type HandlerConfig struct {
	// Authenticate verifies who sent a request, before its body is read. An error
	// refuses the request; its text is never sent. To check a signature, it may
	// read the body, which is capped, and must then put a copy in its place.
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
	r.Body = http.MaxBytesReader(w, r.Body, h.maxBytes)
	peer, problem := h.authenticate(w, r)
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
	if d.Body, problem = h.body(r); problem != nil {
		return nil, problem
	}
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
	case errors.Is(err, ErrUnavailable):
		return Peer{}, failure(http.StatusServiceUnavailable, "authentication is unavailable")
	case overCap(err):
		return Peer{}, h.tooLarge()
	}
	w.Header().Set("WWW-Authenticate", h.Challenge)
	return Peer{}, failure(http.StatusUnauthorized, "the request is not authenticated")
}

func (h *handler) body(r *http.Request) ([]byte, *answer) {
	if r.ContentLength > h.maxBytes {
		return nil, h.tooLarge()
	}
	const trusted = 64 << 10 // A larger Content-Length earns its memory as the bytes come.
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), trusted)+bytes.MinRead))
	switch _, err := body.ReadFrom(r.Body); {
	case overCap(err):
		return nil, h.tooLarge()
	case err != nil: // The event is not at fault, so the sender should try again.
		return nil, failure(http.StatusRequestTimeout, "the body did not arrive whole")
	}
	return body.Bytes(), nil
}

func (h *handler) split(batch ingress.Delivery) ([]ingress.Delivery, *answer) {
	if h.tooMany(batch.Body) {
		return nil, failure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the batch has more than %d events", h.MaxBatch))
	}
	events, err := h.consumer.Limits().SplitBatch(batch.Body)
	if refused, ok := errors.AsType[*eventcontract.Error](err); ok && refused.Stage == eventcontract.StageEnvelope {
		return nil, failure(http.StatusBadRequest, "the batch is not a JSON array")
	} else if err != nil {
		return []ingress.Delivery{batch}, nil // The consumer finds the same fault, and quarantines the text whole.
	}
	deliveries := make([]ingress.Delivery, len(events))
	for i, body := range events {
		deliveries[i] = batch
		deliveries[i].Body = body
	}
	return deliveries, nil
}

// tooMany counts a batch's events without copying them.
func (h *handler) tooMany(batch []byte) bool {
	limits := wire.Limits(h.consumer.Limits())
	limits.MaxDepth = limits.Depth() + 1
	r := wire.NewReader(batch, nil, limits)
	defer r.Close()
	count := 0
	for more := r.Array(); more && count <= h.MaxBatch; more = r.More() {
		r.Skip()
		count++
	}
	return count > h.MaxBatch
}

func (h *handler) tooLarge() *answer {
	return failure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", h.maxBytes))
}

func overCap(err error) bool {
	_, over := errors.AsType[*http.MaxBytesError](err)
	return over
}
