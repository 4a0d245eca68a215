package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/andon/andon/api"
)

// RetryPause is the time between tries to reach a core that went away.
const RetryPause = 200 * time.Millisecond

// ReadEvents gives one page of the log.
func (c *Client) ReadEvents(ctx context.Context, query api.EventQuery) (api.EventPage, error) {
	return fetch[api.EventPage](ctx, c, eventsRequest(query))
}

// Subscribe gives the events after the query's cursor, and then live ones, each
// once and in order. It waits for a core that is away, and goes on from where
// it was. It ends with an error when ctx does, or when the core refuses.
func (c *Client) Subscribe(ctx context.Context, query api.EventQuery) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		s := subscription{client: c, query: query}
		for {
			err := s.follow(ctx, func(event api.Event) bool { return yield(event, nil) })
			if err == nil {
				return
			}
			if err := s.pause(ctx, err); err != nil {
				yield(api.Event{}, err)
				return
			}
		}
	}
}

// Temporary reports whether a call that failed with err may work if it is repeated.
func Temporary(err error) bool {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem.Status >= http.StatusBadGateway && problem.Status <= http.StatusGatewayTimeout
	}
	_, cut := errors.AsType[connectionError](err)
	return cut || errors.Is(err, ErrNoCore)
}

type subscription struct {
	client *Client
	query  api.EventQuery // its cursor follows what was delivered
	away   bool           // nothing has been heard since the last failure
}

// follow reads one connection. It gives nil once deliver has had enough.
func (s *subscription) follow(ctx context.Context, deliver func(api.Event) bool) error {
	for message, err := range s.client.messages(ctx, eventsRequest(s.query)) {
		if err != nil {
			return err
		}
		s.away = false
		if message.data == nil {
			continue
		}
		var event api.Event
		if err := json.Unmarshal(message.data, &event); err != nil {
			return fmt.Errorf("can't read a %s event: %w", message.name, err)
		}
		s.query.Cursor = event.Cursor
		if !deliver(event) {
			break
		}
	}
	return nil
}

// pause waits for the next try, or gives the reason not to make one.
func (s *subscription) pause(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !Temporary(failure) {
		return failure
	}
	if !s.away && s.client.OnOutage != nil {
		s.client.OnOutage(failure)
	}
	s.away = true
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(RetryPause):
		return nil
	}
}

func eventsRequest(q api.EventQuery) request {
	query := pageQuery(q.Cursor, q.Limit)
	setUnlessEmpty(query, "type", strings.Join(q.Types, ","))
	setUnlessEmpty(query, "q", q.Text)
	if q.Reverse {
		query.Set("reverse", "true")
	}
	if q.SessionID != "" {
		return get(sessionPath(q.SessionID)+"/events", query)
	}
	return get("/events", query)
}
