// Openapi prints the OpenAPI file. The build saves it as docs/openapi.json,
// and generates the types of the web client from it.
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
