// Serve runs the scripted model as a program, for tests that are not written in Go.
// It prints its URL, and runs until its standard input closes. A test controls it through these routes:
//
//	POST /script    add a JSON list of model.Reply to the script
//	POST /release   wait until a reply hangs or is held, and let it continue
//	POST /next      wait for the oldest request that it has not returned before, as a model.Request
//	GET  /requests  list all requests so far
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
	_, _ = io.Copy(io.Discard, os.Stdin) // An error also means that the test is over.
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
