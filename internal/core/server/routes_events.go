package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

// EventParams choose which events to read, and whether to stream them.
type EventParams struct {
	PageParams
	Types       []string `query:"type" doc:"Event types, or the part before the dot such as session, separated by commas."`
	Text        string   `query:"q" maxLength:"1000" doc:"Text to find in the type or the payload, in any letter case."`
	Reverse     bool     `query:"reverse" doc:"Newest first. Not for a stream."`
	Accept      string   `header:"Accept" doc:"With text/event-stream, the same events are streamed, followed by new ones as they happen."`
	LastEventID string   `header:"Last-Event-ID" doc:"Overrides cursor."`
}

type logInput struct {
	EventParams
	Terminal string `query:"terminal" doc:"A session whose terminal shares the stream."`
	Chat     string `query:"chat" doc:"A session whose deltas share the stream."`
}

type sessionLogInput struct {
	IDParam
	EventParams
}

func addEventRoutes(s *server) {
	schemas := s.schemas()
	deltaSchema := sseSchema(constantSchema(api.DeltaEvent), schemaOf(schemas, api.Delta{}))
	liveSchemas := append(frameSchemas(schemas, api.TerminalPrefix), deltaSchema)

	addRoute(s, newRoute("GET /events", "readEvents", http.StatusOK, "Read or follow the log").
		withLoad(limits.Events).respondsWith(eventsContent(schemas, liveSchemas)),
		func(ctx context.Context, in *logInput) (*huma.StreamResponse, error) {
			return s.sendEvents(ctx, *in, "")
		})

	addRoute(s, newRoute("GET /sessions/{id}/events", "readSessionEvents", http.StatusOK, "Read or follow a session's events").
		withLoad(limits.Events).respondsWith(eventsContent(schemas, nil)),
		func(ctx context.Context, in *sessionLogInput) (*huma.StreamResponse, error) {
			return s.sendEvents(ctx, logInput{EventParams: in.EventParams}, in.ID)
		})
}

// eventsContent describes a response that is either a page of events, or a stream of events and otherMessages.
func eventsContent(schemas huma.Registry, otherMessages []*huma.Schema) content {
	event := sseSchema(&huma.Schema{Type: huma.TypeString, Description: "The event's type."}, schemaOf(schemas, api.Event{}))
	return content{
		jsonType:               schemaOf(schemas, api.EventPage{}),
		limits.EventStreamType: {OneOf: append(otherMessages, event)},
	}
}

// sendEvents responds with a page or a stream, as the Accept header asks. sessionID is empty for the whole log.
func (s *server) sendEvents(ctx context.Context, in logInput, sessionID string) (*huma.StreamResponse, error) {
	query := api.EventQuery{
		SessionID: sessionID,
		Cursor:    cmp.Or(in.LastEventID, in.Cursor),
		Limit:     in.Limit,
		Types:     slices.DeleteFunc(in.Types, func(t string) bool { return t == "" }),
		Text:      in.Text,
		Reverse:   in.Reverse,
	}
	if !limits.WantsEventStream(in.Accept) {
		page, err := s.core.Query.Events(ctx, query)
		return rawResponse(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, page) }), err
	}
	if query.Reverse {
		return nil, api.Invalid(api.CodeBadRequest, "a stream can't run in reverse")
	}
	for _, id := range []string{in.Terminal, in.Chat} {
		if err := s.core.Query.CheckSession(ctx, id); id != "" && err != nil {
			return nil, err
		}
	}
	return rawResponse(func(w http.ResponseWriter, r *http.Request) { s.followLog(ctx, w, r, query, in) }), nil
}

// followLog streams events. If the request asks for them, it also streams a terminal, and deltas: pieces of the text
// that an agent is still writing.
func (s *server) followLog(ctx context.Context, w http.ResponseWriter, r *http.Request, query api.EventQuery, in logInput) {
	// A bad cursor must be refused with a status, before the stream opens.
	probe := api.EventQuery{SessionID: query.SessionID, Cursor: query.Cursor, Limit: 1}
	if _, err := s.core.Query.Events(ctx, probe); err != nil {
		writeProblem(w, err)
		return
	}
	stream := s.openStream(ctx, w, r)
	if stream == nil {
		return
	}
	defer stream.close()
	if in.Terminal != "" {
		stream.writers.Go(func() { s.sendTerminal(stream, in.Terminal, api.TerminalPrefix) })
	}
	if in.Chat != "" {
		send := func(delta api.Delta) error { return stream.send(sseMessage{name: api.DeltaEvent, data: delta}) }
		stream.writers.Go(func() { s.core.Relay.Deltas(stream.ctx, in.Chat, send) })
	}
	follower := &logFollower{core: s.core, stream: stream, query: query}
	follower.run()
}
