package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/andon/andon/api"
)

// ReadEvents returns one page of the event log.
func (c *Client) ReadEvents(ctx context.Context, query api.EventQuery) (api.EventPage, error) {
	return fetch[api.EventPage](ctx, c, eventsRequest(query))
}

// Subscribe streams the events after the query's cursor, and then new events as they happen,
// each once and in order. If the core is unavailable, Subscribe waits for it and continues
// where it stopped. It ends with an error when ctx ends, or when the core refuses the query.
func (c *Client) Subscribe(ctx context.Context, query api.EventQuery) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		s := subscription{client: c, query: query}
		for {
			err := s.readConnection(ctx, func(event api.Event) bool { return yield(event, nil) })
			if err == nil {
				return
			}
			if err := s.waitToReconnect(ctx, err); err != nil {
				yield(api.Event{}, err)
				return
			}
		}
	}
}

// subscription is the state that Subscribe keeps between connections.
type subscription struct {
	client   *Client
	query    api.EventQuery // its Cursor points after the last event that was delivered
	inOutage bool           // nothing has been received since the last failure
}

// readConnection delivers the events of one connection. It returns nil once deliver returns false.
func (s *subscription) readConnection(ctx context.Context, deliver func(api.Event) bool) error {
	for message, err := range s.client.messages(ctx, eventsRequest(s.query)) {
		if err != nil {
			return err
		}
		s.inOutage = false
		if message.data == nil {
			continue // a heartbeat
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

// waitToReconnect waits until the next attempt is due. It returns an error if the subscription should not try again.
func (s *subscription) waitToReconnect(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !Temporary(failure) {
		return failure
	}
	if !s.inOutage && s.client.OnOutage != nil {
		s.client.OnOutage(failure)
	}
	s.inOutage = true
	return waitToRetry(ctx)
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
