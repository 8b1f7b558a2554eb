package eventcontract

import (
	"fmt"

	"github.com/eventcontract/eventcontract/wire"
)

const shortestEvent = len(`{"specversion":"1.0","id":"1","source":"/","type":"t"}`)

// SplitBatch returns a copy of each item of a JSON batch, for [Parse] or a
// generated Decode. It refuses a batch that is not a well-formed JSON array.
func SplitBatch(batch []byte) ([][]byte, error) { return Limits{}.SplitBatch(batch) }

// SplitBatch is [SplitBatch] within these limits. The size is that of the whole
// batch, and the depth that of each event. It also refuses more items than
// there could be events in that size.
func (l Limits) SplitBatch(batch []byte) ([][]byte, error) {
	outer := wire.Limits{MaxBytes: l.MaxBytes, MaxDepth: wire.Limits(l).Depth() + 1}
	var events [][]byte
	r := wire.NewReader(batch, nil, outer)
	most := outer.Bytes() / shortestEvent
	for more := r.Array(); more && len(events) <= most; more = r.More() {
		events = append(events, []byte(r.RawString()))
	}
	switch fault := r.Close(); {
	case len(events) > most:
		return nil, refuse(StageLimit, Violation{Rule: "size", Detail: fmt.Sprintf("the batch has more than %d items", most)})
	case fault == nil:
		return events, nil
	}
	if _, err := wellFormed(batch, outer, showNone); err != nil {
		return nil, err
	}
	return nil, refuse(StageEnvelope, Violation{Rule: "type", Detail: "a batch must be of type array"})
}
