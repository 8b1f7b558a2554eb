package cesdk

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/eventcontract/eventcontract/ingress"
	"github.com/eventcontract/eventcontract/internal/batch"
)

// split returns a delivery for each event of a batch. It validates none of
// them, so that the consumer can accept or quarantine each on its own.
func (h *handler) split(whole ingress.Delivery) ([]ingress.Delivery, *response) {
	var deliveries []ingress.Delivery
	for item, err := range batch.Split(whole.Body) {
		switch {
		case errors.Is(err, batch.ErrNotArray) && !h.Push:
			return nil, errorResponse(http.StatusBadRequest, err.Error())
		case err != nil:
			// The consumer refuses text that cannot be split, and quarantines it whole.
			return []ingress.Delivery{whole}, nil
		case len(deliveries) == h.MaxBatch:
			return nil, errorResponse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the batch has more than %d events", h.MaxBatch))
		}
		delivery := whole
		delivery.Body = item
		deliveries = append(deliveries, delivery)
	}
	return deliveries, nil
}
