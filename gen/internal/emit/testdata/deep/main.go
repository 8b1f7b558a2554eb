// This driver decodes deep payloads with the widest limits and a small stack, and
// writes them again. Package gentest adds the variable codecs.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"math"
	"os"
	"runtime/debug"

	"github.com/eventcontract/eventcontract"
	"github.com/eventcontract/eventcontract/wire"
)

// A codec returns the payload as it was written again, or the stage and rule that refused it.
type codec func(payload []byte) string

func run[T eventcontract.Payload[T]](payload []byte) string {
	limits := eventcontract.Limits{MaxDepth: math.MaxInt, MaxMemory: math.MaxInt}
	data, err := eventcontract.DecodeDataWithin[T](limits, payload)
	if e, ok := errors.AsType[*eventcontract.Error](err); ok {
		return e.Stage.String() + " " + e.Violations[0].Rule
	}
	eventcontract.Event[T]{Data: data}.TenantClaims() // This also recurses, and must not overflow the stack.
	w := wire.NewWriter(wire.Limits(limits), false)
	defer w.Close()
	data.EventCodec().Write(w.Writer, data)
	text, _ := w.Finish()
	return string(text)
}

func main() {
	debug.SetMaxStack(250_000_000) // the default on 32-bit systems
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var request struct {
			Codec   int
			Payload string
		}
		if err := in.Decode(&request); err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(codecs[request.Codec]([]byte(request.Payload))); err != nil {
			log.Fatal(err)
		}
	}
}
