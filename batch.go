package eventcontract

import (
	"bytes"
	"fmt"

	"github.com/eventcontract/eventcontract/internal/batch"
	"github.com/eventcontract/eventcontract/internal/contract"
	"github.com/eventcontract/eventcontract/wire"
)

const shortestEvent = len(`{"specversion":"1.0","id":"1","source":"/","type":"t"}`)

// SplitBatch returns a copy of each item of a JSON batch, for [Parse] or a
// generated Decode. It refuses a batch that is not a well-formed JSON array.
func SplitBatch(text []byte) ([][]byte, error) { return Limits{}.SplitBatch(text) }

// SplitBatch is like the function [SplitBatch], with these limits. MaxBytes
// applies to the whole batch, and MaxDepth to each event. It also refuses a batch
// with more items than the number of events that would fit in MaxBytes.
func (l Limits) SplitBatch(text []byte) ([][]byte, error) {
	outer := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: wire.Limits(l).Depth() + 1}
	if _, err := contract.WellFormed(text, outer, showNoNames); err != nil {
		return nil, err
	}
	var events [][]byte
	maxItems := outer.Bytes() / shortestEvent
	for item, err := range batch.Split(text) {
		switch {
		case err != nil:
			return nil, refuse(StageEnvelope, Violation{Rule: "type", Detail: "a batch must be of type array"})
		case len(events) == maxItems:
			return nil, refuse(StageLimit, Violation{Rule: "size", Detail: fmt.Sprintf("the batch has more than %d items", maxItems)})
		}
		events = append(events, bytes.Clone(item))
	}
	return events, nil
}
