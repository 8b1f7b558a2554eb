// Rewrite decodes each event in its input with the generated code, and prints what Encode writes for it.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	placed "example.com/shop/events/order/placed/v1"
)

func main() {
	for events := json.NewDecoder(os.Stdin); events.More(); {
		var e placed.Event
		if err := events.Decode(&e); err != nil {
			log.Fatal(err)
		}
		body, err := e.Encode()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\n", body)
	}
}
