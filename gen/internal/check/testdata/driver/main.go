// Command driver has one generated package write a payload, and another read
// the event. It replies "unwritten", "read" or the reader's error.
package main

import (
	"encoding/json"
	"os"

	"github.com/eventcontract/eventcontract"
)

// codec writes a payload as an event, or else reads an event.
type codec func(write bool, text []byte) ([]byte, error)

func run[T eventcontract.Payload[T]](write bool, text []byte) ([]byte, error) {
	if !write {
		_, err := eventcontract.Decode[T](text)
		return nil, err
	}
	data, err := eventcontract.DecodeData[T](text)
	if err != nil {
		return nil, err
	}
	return eventcontract.New("/test", data).Encode()
}

func main() {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for requests.More() {
		var exchange struct {
			Writer, Reader int
			Payload        json.RawMessage
		}
		if err := requests.Decode(&exchange); err != nil {
			panic(err)
		}
		reply := "read"
		if event, err := codecs[exchange.Writer](true, exchange.Payload); err != nil {
			reply = "unwritten"
		} else if _, err := codecs[exchange.Reader](false, event); err != nil {
			reply = err.Error()
		}
		if err := replies.Encode(reply); err != nil {
			panic(err)
		}
	}
}
