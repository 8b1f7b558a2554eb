package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/eventcontract/eventcontract/transport/servicebus"
)

func Example() {
	dir, err := os.MkdirTemp("", "queue")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	fmt.Println(demonstrate(context.Background(), servicebus.Queue{Name: "screenings"}, filepath.Join(dir, "screenings.db")))
	// Output:
	// handled
	// duplicate (delivery key)
	// duplicate (business key)
	// quarantined
	// handled
	// <nil>
}
