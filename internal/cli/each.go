package cli

import (
	"fmt"
	"sync"

	"github.com/andon/andon/api"
)

// maxConcurrent is how many sessions a command acts on at once.
const maxConcurrent = 32

// forEachSession calls act for every session, even if it fails for some. It prints a line for each result, or with
// --json one list of them all.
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

// startAll starts act concurrently for all the sessions, so act must not print. It returns a function that waits
// for one session's result.
func startAll[T any](sessions []api.Session, act func(api.Session) (T, error)) func(api.Session) (T, error) {
	slots := make(chan struct{}, maxConcurrent)
	results := map[string]func() (T, error){}
	for _, session := range sessions {
		result := sync.OnceValues(func() (T, error) {
			slots <- struct{}{}
			defer func() { <-slots }()
			return act(session)
		})
		results[session.ID] = result
		go result() //nolint:errcheck // OnceValues returns the error again to the caller that waits
	}
	return func(session api.Session) (T, error) { return results[session.ID]() }
}
