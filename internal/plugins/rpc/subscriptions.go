package rpc

import (
	"context"
	"strconv"
	"sync"

	"github.com/creachadair/jrpc2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// subscriptions are one connection's. Only its own loop calls them.
type subscriptions struct {
	core *client.Client
	conn *connection
	made int
	byID map[string]*subscription
}

type subscription struct {
	query   api.EventQuery
	cancel  context.CancelFunc // nil until it starts
	running sync.WaitGroup
}

type subscribeParams struct {
	filter
	Cursor string `json:"cursor"`
}

type subscriptionRef struct {
	ID string `json:"subscription"`
}

type notification struct {
	Version string `json:"jsonrpc"`
	Method  string `json:"method"`
	Params  news   `json:"params"`
}

// news has an event, or the error that ended its subscription.
type news struct {
	subscriptionRef
	Event *api.Event   `json:"event,omitempty"`
	Error *jrpc2.Error `json:"error,omitempty"`
}

func (s *subscriptions) subscribe(ctx context.Context, p subscribeParams) (subscriptionRef, error) {
	// A bad cursor or id is refused in the reply.
	if _, err := s.core.ReadEvents(ctx, api.EventQuery{SessionID: p.SessionID, Cursor: p.Cursor, Limit: 1}); err != nil {
		return subscriptionRef{}, err
	}
	s.made++
	ref := subscriptionRef{strconv.Itoa(s.made)}
	s.byID[ref.ID] = &subscription{query: p.query(p.Cursor)}
	return ref, nil
}

func (s *subscriptions) unsubscribe(_ context.Context, ref subscriptionRef) (subscriptionRef, error) {
	sub, known := s.byID[ref.ID]
	if !known {
		return ref, api.NotFound(api.CodeUnknownSubscription, "there is no subscription %.60q", ref.ID)
	}
	delete(s.byID, ref.ID)
	sub.stop()
	return ref, nil
}

func (s *subscriptions) startNew(ctx context.Context) {
	for id, sub := range s.byID {
		if sub.cancel == nil {
			var following context.Context
			following, sub.cancel = context.WithCancel(ctx)
			sub.running.Go(func() { s.push(following, subscriptionRef{id}, sub.query) })
		}
	}
}

func (s *subscriptions) push(ctx context.Context, ref subscriptionRef, query api.EventQuery) {
	for event, err := range s.core.Subscribe(ctx, query) {
		next := notification{version, "event", news{subscriptionRef: ref, Event: &event}}
		if err != nil {
			next = notification{version, "subscriptionEnded", news{subscriptionRef: ref, Error: errorOf(err)}}
		}
		if ctx.Err() != nil || s.conn.send(next) != nil {
			return
		}
	}
}

func (s *subscriptions) stopAll() {
	for _, sub := range s.byID {
		sub.stop()
	}
}

// stop returns once nothing more of it can be sent.
func (s *subscription) stop() {
	if s.cancel != nil {
		s.cancel()
		s.running.Wait()
	}
}
