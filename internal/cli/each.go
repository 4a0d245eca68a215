package cli

import (
	"fmt"
	"sync"

	"github.com/andon/andon/api"
)

// maxConcurrent is how many sessions a command acts on at once.
const maxConcurrent = 32

// forEachSession acts on every session, whatever became of the others, and prints a
// line for each result or a JSON list of them all.
func forEachSession[T any](a *app, sessions []api.Session, act func(api.Session) (T, error), line func(T) string) error {
	var failure error
	results := []T{}
	for _, session := range sessions {
		result, err := act(session)
		if err != nil {
			a.printError(fmt.Errorf("%s: %w", session.ID, err))
			failure = exitCode(exitFailure)
			continue
		}
		results = append(results, result)
		if !a.json {
			a.out.Printf("%s  %s", session.ID, line(result))
		}
	}
	if a.json {
		a.out.PrintJSON(results)
	}
	return failure
}

// startAll starts an act, which must not print, on all the sessions. What it gives waits for one's result.
func startAll[T any](sessions []api.Session, act func(api.Session) (T, error)) func(api.Session) (T, error) {
	room := make(chan struct{}, maxConcurrent)
	results := map[string]func() (T, error){}
	for _, session := range sessions {
		result := sync.OnceValues(func() (T, error) {
			room <- struct{}{}
			defer func() { <-room }()
			return act(session)
		})
		results[session.ID] = result
		go result() //nolint:errcheck // it keeps the error for the next call
	}
	return func(session api.Session) (T, error) { return results[session.ID]() }
}
