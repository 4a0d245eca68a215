package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/andon/andon/api"
)

// EventParams choose events, and how to get them.
type EventParams struct {
	PageParams
	Types       []string `query:"type" doc:"Types, or nouns such as session, split by commas."`
	Text        string   `query:"q" maxLength:"1000" doc:"Text to find in the type or the payload, in any letter case."`
	Reverse     bool     `query:"reverse" doc:"Newest first. Not for a stream."`
	Accept      string   `header:"Accept" doc:"text/event-stream gives the same events and then live ones."`
	LastEventID string   `header:"Last-Event-ID" doc:"Takes the place of cursor."`
}

type logInput struct {
	EventParams
	Terminal string `query:"terminal" doc:"A session whose terminal shares the stream."`
	Chat     string `query:"chat" doc:"A session whose deltas share the stream."`
}

type sessionLogInput struct {
	SessionParam
	EventParams
}

func (s *server) addEventRoutes() {
	answers := func(frames ...*huma.Schema) map[string]*huma.Schema {
		event := sseMessage(&huma.Schema{Type: huma.TypeString, Description: "The event's type."}, schemaOf(s.schemas(), api.Event{}))
		return map[string]*huma.Schema{
			jsonType:        schemaOf(s.schemas(), api.EventPage{}),
			eventStreamType: {OneOf: append(frames, event)},
		}
	}
	handle(s, answering(operation("GET /events", "readEvents", http.StatusOK, "Read or follow the log"),
		answers(append(frameMessages(s.schemas(), api.TerminalPrefix), sseMessage(constant(api.DeltaEvent), schemaOf(s.schemas(), api.Delta{})))...)),
		func(ctx context.Context, in *logInput) (*huma.StreamResponse, error) {
			return s.sendEvents(ctx, *in, "")
		})

	handle(s, answering(operation("GET /sessions/{id}/events", "readSessionEvents", http.StatusOK, "Read or follow a session's events"),
		answers()),
		func(ctx context.Context, in *sessionLogInput) (*huma.StreamResponse, error) {
			return s.sendEvents(ctx, logInput{EventParams: in.EventParams}, in.ID)
		})
}

func (s *server) sendEvents(ctx context.Context, in logInput, sessionID string) (*huma.StreamResponse, error) {
	query := api.EventQuery{
		SessionID: sessionID,
		Cursor:    cmp.Or(in.LastEventID, in.Cursor),
		Limit:     in.Limit,
		Types:     slices.DeleteFunc(in.Types, func(t string) bool { return t == "" }),
		Text:      in.Text,
		Reverse:   in.Reverse,
	}
	if !wantsEventStream(in.Accept) {
		page, err := s.core.Query.Events(ctx, query)
		return raw(func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, page) }), err
	}
	if query.Reverse {
		return nil, api.Invalid(api.CodeBadRequest, "a stream can't run in reverse")
	}
	for _, id := range []string{in.Terminal, in.Chat} {
		if err := s.core.Query.CheckSession(ctx, id); id != "" && err != nil {
			return nil, err
		}
	}
	return raw(func(w http.ResponseWriter, r *http.Request) { s.followLog(ctx, w, r, query, in) }), nil
}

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
		send := func(delta api.Delta) error { return stream.send(message{name: api.DeltaEvent, data: delta}) }
		stream.writers.Go(func() { s.core.Relay.Deltas(stream.ctx, in.Chat, send) })
	}
	(&logFollower{core: s.core, stream: stream, query: query}).run()
}
