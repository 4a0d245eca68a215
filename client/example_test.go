package client_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// Run a command in a new worktree, and wait for its exit code.
func Example() {
	core := fakeCore()
	defer core.Close()
	andon := client.New(core.URL, "token") // or client.Find(dataDir)
	ctx := context.Background()

	session, err := andon.CreateSession(ctx, api.NewSession{Repo: "/code/shop", Command: []string{"make", "test"}})
	if err != nil {
		log.Panic(err)
	}
	for event, err := range andon.Subscribe(ctx, api.EventQuery{SessionID: session.ID}) {
		if err != nil {
			log.Panic(err)
		}
		if end, ok := event.Payload.(api.SessionEnded); ok {
			fmt.Println(end.Reason, *end.ExitCode)
			break
		}
	}
	// Output: exited 2
}

// fakeCore returns fixed responses, so that the example runs without a core.
func fakeCore() *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/sessions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"id": "s1"}`)
	})
	routes.HandleFunc("GET /api/sessions/s1/events", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"type": "session.ended", "payload": {"reason": "exited", "exit_code": 2}}`, "\n\n")
	})
	return httptest.NewServer(routes)
}
