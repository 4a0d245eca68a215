package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

type createInput struct {
	IdempotencyKeyParam
	Body *api.NewSession
}

type messageInput struct {
	WriteParams
	Body api.NewMessage
}

type settingsInput struct {
	WriteParams
	Body api.Settings
}

type removeInput struct {
	WriteParams
	Force    bool `query:"force" doc:"Save unsaved work under refs/andon/trash/, then remove."`
	IfMerged bool `query:"if_merged" doc:"Refuse unless the base has all of its commits."`
}

// stopOutput lets the handler choose the status.
type stopOutput struct {
	Status int
	Body   api.Session
}

func addSessionRoutes(s *server) {
	addJSON(s, newRoute("POST /sessions", "createSession", http.StatusCreated, "Queue a new session"),
		func(ctx context.Context, in *createInput) (api.Session, error) {
			return s.core.CreateSession(ctx, in.caller(ctx), orEmpty(in.Body))
		})

	addJSON(s, newRoute("GET /sessions", "listSessions", http.StatusOK, "List the sessions, oldest first").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *PageParams) (api.SessionPage, error) {
			return s.core.Query.Sessions(ctx, identityOf(ctx).Caller, in.Cursor, in.Limit)
		})

	addJSON(s, newRoute("GET /sessions/{id}", "getSnapshot", http.StatusOK, "Read a session, and the cursor from which to read its later events").
		withLoad(limits.StoreRead),
		func(ctx context.Context, in *IDParam) (api.Snapshot, error) {
			return s.core.Query.Snapshot(ctx, in.ID)
		})

	addJSON(s, newRoute("PATCH /sessions/{id}", "configureSession", http.StatusAccepted, "Change the model, approvals or budget"),
		func(ctx context.Context, in *settingsInput) (api.Session, error) {
			return s.core.Configure(ctx, in.caller(ctx), in.ID, in.Body)
		})

	addJSON(s, newRoute("POST /sessions/{id}/messages", "sendMessage", http.StatusAccepted, "Queue a message"),
		func(ctx context.Context, in *messageInput) (api.Message, error) {
			return s.core.SendMessage(ctx, in.caller(ctx), in.ID, in.Body)
		})

	addJSON(s, newRoute("POST /sessions/{id}/cancel", "cancel", http.StatusAccepted, "End the turn, and drop queued messages"),
		func(ctx context.Context, in *WriteParams) (api.Session, error) {
			return s.core.Cancel(ctx, in.caller(ctx), in.ID)
		})

	addRoute(s, newRoute("POST /sessions/{id}/stop", "stop", http.StatusOK, "End the session and all its processes; 202 if the stop is only queued"),
		func(ctx context.Context, in *WriteParams) (*stopOutput, error) {
			session, err := s.core.Stop(ctx, in.caller(ctx), in.ID)
			if session.Status != api.Ended {
				return &stopOutput{http.StatusAccepted, session}, err
			}
			return &stopOutput{http.StatusOK, session}, err
		})

	addJSON(s, newRoute("POST /sessions/{id}/resume", "resume", http.StatusAccepted, "Start an ended session again, in the same worktree"),
		func(ctx context.Context, in *WriteParams) (api.Session, error) {
			return s.core.Resume(ctx, in.caller(ctx), in.ID)
		})

	addJSON(s, newRoute("DELETE /sessions/{id}", "removeSession", http.StatusOK, "Remove an ended session and its worktree, losing no work"),
		func(ctx context.Context, in *removeInput) (api.Removal, error) {
			return s.core.Remove(ctx, in.caller(ctx), in.ID, api.RemoveOptions{Force: in.Force, IfMerged: in.IfMerged})
		})
}
