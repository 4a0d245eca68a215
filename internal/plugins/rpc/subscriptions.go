package rpc

import (
	"context"
	"strconv"
	"sync"

	"github.com/creachadair/jrpc2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// subscriptions holds the event subscriptions of one stdio connection. Only the loop in Serve calls its methods.
type subscriptions struct {
	core   *client.Client
	conn   *connection
	lastID int
	byID   map[string]*subscription
}

type subscription struct {
	query   api.EventQuery
	cancel  context.CancelFunc // nil until it starts
	running sync.WaitGroup
}

type subscribeParams struct {
	filterParams
	Cursor string `json:"cursor"`
}

type subscriptionRef struct {
	ID string `json:"subscription"`
}

type notification struct {
	Version string             `json:"jsonrpc"`
	Method  string             `json:"method"`
	Params  notificationParams `json:"params"`
}

// notificationParams holds either an event, or the error that ended the subscription.
type notificationParams struct {
	subscriptionRef
	Event *api.Event   `json:"event,omitempty"`
	Error *jrpc2.Error `json:"error,omitempty"`
}

func (s *subscriptions) subscribe(ctx context.Context, p subscribeParams) (subscriptionRef, error) {
	// Try the query now, so that a bad cursor or id is refused in the reply to this request.
	if _, err := s.core.ReadEvents(ctx, api.EventQuery{SessionID: p.SessionID, Cursor: p.Cursor, Limit: 1}); err != nil {
		return subscriptionRef{}, err
	}
	s.lastID++
	ref := subscriptionRef{strconv.Itoa(s.lastID)}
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

// startNew starts the subscriptions that have been made since the last call.
func (s *subscriptions) startNew(ctx context.Context) {
	for id, sub := range s.byID {
		if sub.cancel == nil {
			subCtx, cancel := context.WithCancel(ctx)
			sub.cancel = cancel
			sub.running.Go(func() { s.sendEvents(subCtx, subscriptionRef{id}, sub.query) })
		}
	}
}

func (s *subscriptions) sendEvents(ctx context.Context, ref subscriptionRef, query api.EventQuery) {
	for event, err := range s.core.Subscribe(ctx, query) {
		next := notification{jsonRPCVersion, "event", notificationParams{subscriptionRef: ref, Event: &event}}
		if err != nil {
			next = notification{jsonRPCVersion, "subscriptionEnded", notificationParams{subscriptionRef: ref, Error: toRPCError(err)}}
		}
		if ctx.Err() != nil {
			return
		}
		if err := s.conn.send(next); err != nil {
			return
		}
	}
}

func (s *subscriptions) stopAll() {
	for _, sub := range s.byID {
		sub.stop()
	}
}

// stop ends the subscription, and returns once it can send no more notifications.
func (s *subscription) stop() {
	if s.cancel != nil {
		s.cancel()
		s.running.Wait()
	}
}
