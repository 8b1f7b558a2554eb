package cesdk

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/eventcontract/eventcontract/ingress"
)

// split finds where each event of a batch starts and ends, and leaves all
// judgement to the consumer. A stricter reader would refuse the whole batch for
// one event's duplicate member, bad UTF-8 or depth.
func (h *handler) split(batch ingress.Delivery) ([]ingress.Delivery, *answer) {
	// The consumer refuses text that cannot be split, and quarantines it whole.
	whole := []ingress.Delivery{batch}

	items := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(batch.Body, []byte("\ufeff"))))
	if start, err := items.Token(); err != nil {
		return whole, nil
	} else if start != json.Delim('[') {
		return nil, failure(http.StatusBadRequest, "the batch is not a JSON array")
	}
	var deliveries []ingress.Delivery
	for items.More() {
		if len(deliveries) == h.MaxBatch {
			return nil, failure(http.StatusRequestEntityTooLarge, fmt.Sprintf("the batch has more than %d events", h.MaxBatch))
		}
		var event json.RawMessage
		if items.Decode(&event) != nil {
			return whole, nil
		}
		batch.Body = event
		deliveries = append(deliveries, batch)
	}
	_, endErr := items.Token()
	if _, err := items.Token(); endErr != nil || err != io.EOF {
		return whole, nil
	}
	return deliveries, nil
}
