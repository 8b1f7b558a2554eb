package eventcontract

import (
	"bytes"
	"fmt"

	"github.com/eventcontract/eventcontract/internal/batch"
	"github.com/eventcontract/eventcontract/wire"
)

const shortestEvent = len(`{"specversion":"1.0","id":"1","source":"/","type":"t"}`)

// SplitBatch returns a copy of each item of a JSON batch, for [Parse] or a
// generated Decode. It refuses a batch that is not a well-formed JSON array.
func SplitBatch(text []byte) ([][]byte, error) { return Limits{}.SplitBatch(text) }

// SplitBatch is [SplitBatch] within these limits. The size is that of the whole
// batch, and the depth that of each event. It also refuses more items than
// there could be events in that size.
func (l Limits) SplitBatch(text []byte) ([][]byte, error) {
	outer := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: wire.Limits(l).Depth() + 1}
	if _, err := wellFormed(text, outer, showNone); err != nil {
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
