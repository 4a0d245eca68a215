// Serve runs the scripted model for tests that are not written in Go. It prints
// its URL, and runs until its standard input ends.
//
//	POST /script    a JSON list of model.Reply, to add to the script
//	POST /release   waits for a reply that hangs or is held, and lets it go on
//	POST /next      waits for a request that it has not given before: a model.Request
//	GET  /requests  all so far
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/andon/andon/e2e/fakes/model"
)

func main() {
	home := flag.String("pi-home", "", "a home folder whose Pi is to use this model")
	flag.Parse()

	server := httptest.NewServer(routes(new(model.Model)))
	if *home != "" {
		if err := model.SetUpPi(*home, server.URL); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin) // However it ends, the test is over.
}

func routes(m *model.Model) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", m)
	handle := func(pattern string, fn func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, err := fn(r)
			if err == nil {
				err = json.NewEncoder(w).Encode(answer)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
		})
	}
	handle("POST /script", func(r *http.Request) (any, error) {
		var replies []model.Reply
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&replies)
		m.Script(replies...)
		return replies, err
	})
	handle("POST /release", func(r *http.Request) (any, error) { return true, m.Unhold(r.Context()) })
	handle("POST /next", func(r *http.Request) (any, error) { return m.Next(r.Context()) })
	handle("GET /requests", func(*http.Request) (any, error) { return append([]model.Request{}, m.Requests()...), nil })
	return mux
}
