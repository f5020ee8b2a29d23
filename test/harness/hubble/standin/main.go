// Standin runs the stand-in for Hubble Relay, for tests that are not written in Go. Its arguments are the nodes' names.
// It prints its address, and then sends each flow that it reads, until its input ends:
//
//	{"from": "shop/web", "to": "payments/ledger", "port": 8080, "refused": true}
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/bulkhead-dev/bulkhead/test/harness/hubble"
)

func main() {
	server, err := hubble.Start(os.Args[1:])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.Address)
	input := json.NewDecoder(os.Stdin)
	input.DisallowUnknownFields()
	for {
		var flow hubble.Flow
		if err := input.Decode(&flow); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		server.Send(flow)
	}
}
