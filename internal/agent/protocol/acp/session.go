package acp

import (
	"context"
	"errors"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/andon/andon/api"
)

// initializeResponse is the response to initialize.
type initializeResponse struct {
	ProtocolVersion   sdk.ProtocolVersion
	AgentCapabilities sdk.AgentCapabilities
	AuthMethods       []authMethod
}

// sessionResponse is the response to session/new, session/load and session/resume.
type sessionResponse struct {
	SessionID     sdk.SessionId             `json:"sessionId"`
	ConfigOptions []sdk.SessionConfigOption `json:"configOptions"`
	Models        *legacyModels             `json:"models"`
}

// start initializes the agent and opens a session, after which the agent can take prompts.
func (d *Driver) start(ctx context.Context) error {
	initialized, err := sdk.SendRequest[initializeResponse](d.conn, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	switch {
	case err != nil:
		return withPrefix("the agent would not start", d.explain(err))
	case initialized.ProtocolVersion != sdk.ProtocolVersionNumber:
		return api.Failure(codeWrongVersion, "the agent speaks version %d of ACP, and Andon speaks version %d",
			initialized.ProtocolVersion, sdk.ProtocolVersionNumber).WithHint("update the older of the two")
	}
	d.login.setMethods(initialized.AuthMethods)
	session, err := withLogin(ctx, d.login, func() (sessionResponse, error) { return d.openSession(ctx, initialized.AgentCapabilities) })
	if err != nil {
		return withPrefix("can't start a conversation", d.explain(err))
	}
	d.sessionID = session.SessionID
	if d.quirks.EnsureAsking != nil {
		if err := d.quirks.EnsureAsking(ctx); err != nil {
			return withPrefix("can't make the agent ask before it acts", d.explain(err))
		}
	}
	return d.models.start(ctx, session)
}

// openSession reopens the last run's session if it can, and otherwise creates one.
func (d *Driver) openSession(ctx context.Context, capabilities sdk.AgentCapabilities) (sessionResponse, error) {
	d.mu.Lock()
	earlier := d.saved.SessionID
	d.mu.Unlock()
	if earlier != "" {
		session, err := d.reopenSession(ctx, capabilities, earlier)
		if err == nil || needsLogin(err) || d.hasExited() {
			return session, err
		}
		d.controller.Warn("the agent can't load its earlier conversation, so it starts without that history: %v", d.explain(err))
		d.mu.Lock()
		d.saved.SessionID = ""
		d.saved.CountedUSD = 0
		d.mu.Unlock()
	}
	return sdk.SendRequest[sessionResponse](d.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: d.controller.Dir, McpServers: []sdk.McpServer{}, Meta: d.quirks.SessionMeta})
}

// reopenSession prefers session/resume, which is like session/load but does not replay the history.
func (d *Driver) reopenSession(ctx context.Context, capabilities sdk.AgentCapabilities, id sdk.SessionId) (sessionResponse, error) {
	method := sdk.AgentMethodSessionResume
	if capabilities.SessionCapabilities.Resume == nil {
		method = sdk.AgentMethodSessionLoad
		if !capabilities.LoadSession {
			return sessionResponse{}, errors.New("it does not support that")
		}
	}
	session, err := sdk.SendRequest[sessionResponse](d.conn, ctx, method,
		sdk.LoadSessionRequest{SessionId: id, Cwd: d.controller.Dir, McpServers: []sdk.McpServer{}, Meta: d.quirks.SessionMeta})
	session.SessionID = id
	return session, err
}
