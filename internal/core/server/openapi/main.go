// Openapi prints the API's description, from which docs/openapi.json and the
// web client are made.
package main

import (
	"fmt"
	"log"

	"github.com/andon/andon/internal/core/server"
)

func main() {
	document, err := server.OpenAPI()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", document)
}
