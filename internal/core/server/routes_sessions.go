package server

import (
	"context"
	"net/http"

	"github.com/andon/andon/api"
)

type createInput struct {
	NonceParam
	Body *api.NewSession
}

type messageInput struct {
	ChangeParams
	Body api.NewMessage
}

type settingsInput struct {
	ChangeParams
	Body api.Settings
}

type removeInput struct {
	ChangeParams
	Force    bool `query:"force" doc:"Save unsaved work under refs/andon/trash/, then remove."`
	IfMerged bool `query:"if_merged" doc:"Refuse unless the base has all of its commits."`
}

type stopOutput struct {
	Status int
	Body   api.Session
}

func (s *server) addSessionRoutes() {
	answer(s, operation("POST /sessions", "createSession", http.StatusCreated, "Queue a new session"),
		func(ctx context.Context, in *createInput) (api.Session, error) {
			return s.core.CreateSession(ctx, in.caller(ctx), orEmpty(in.Body))
		})

	answer(s, operation("GET /sessions", "listSessions", http.StatusOK, "List the sessions, oldest first"),
		func(ctx context.Context, in *PageParams) (api.SessionPage, error) {
			return s.core.Query.Sessions(ctx, identityOf(ctx).Caller, in.Cursor, in.Limit)
		})

	answer(s, operation("GET /sessions/{id}", "getSnapshot", http.StatusOK, "Read a session as of one place in the log"),
		func(ctx context.Context, in *SessionParam) (api.Snapshot, error) {
			return s.core.Query.Snapshot(ctx, in.ID)
		})

	answer(s, operation("PATCH /sessions/{id}", "configureSession", http.StatusAccepted, "Change the model, approvals or budget"),
		func(ctx context.Context, in *settingsInput) (api.Session, error) {
			return s.core.Configure(ctx, in.caller(ctx), in.ID, in.Body)
		})

	answer(s, operation("POST /sessions/{id}/messages", "sendMessage", http.StatusAccepted, "Queue a message"),
		func(ctx context.Context, in *messageInput) (api.Message, error) {
			return s.core.SendMessage(ctx, in.caller(ctx), in.ID, in.Body)
		})

	answer(s, operation("POST /sessions/{id}/cancel", "cancel", http.StatusAccepted, "End the turn, and drop queued messages"),
		func(ctx context.Context, in *ChangeParams) (api.Session, error) {
			return s.core.Cancel(ctx, in.caller(ctx), in.ID)
		})

	handle(s, operation("POST /sessions/{id}/stop", "stop", http.StatusOK, "End the process and all its children; 202 if that is still to come"),
		func(ctx context.Context, in *ChangeParams) (*stopOutput, error) {
			session, err := s.core.Stop(ctx, in.caller(ctx), in.ID)
			if session.Status != api.Ended {
				return &stopOutput{http.StatusAccepted, session}, err
			}
			return &stopOutput{http.StatusOK, session}, err
		})

	answer(s, operation("POST /sessions/{id}/resume", "resume", http.StatusAccepted, "Start an ended session again, in the same worktree"),
		func(ctx context.Context, in *ChangeParams) (api.Session, error) {
			return s.core.Resume(ctx, in.caller(ctx), in.ID)
		})

	answer(s, operation("DELETE /sessions/{id}", "removeSession", http.StatusOK, "Remove an ended session and its worktree, losing no work"),
		func(ctx context.Context, in *removeInput) (api.Removal, error) {
			return s.core.Remove(ctx, in.caller(ctx), in.ID, api.RemoveOptions{Force: in.Force, IfMerged: in.IfMerged})
		})
}
