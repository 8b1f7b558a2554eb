// Rewrite decodes each line of its input with the generated code, and prints what Encode writes for it.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"

	placed "example.com/shop/events/order/placed/v1"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		e, err := placed.Decode(lines.Bytes())
		if err != nil {
			log.Fatal(err)
		}
		body, err := e.Encode()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s\n", body)
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
}
