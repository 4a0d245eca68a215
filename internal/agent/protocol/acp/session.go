package acp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/renameio/v2"
)

// memory is what one run leaves for the next.
type memory struct {
	// Session is empty until the first prompt, before which agents keep nothing to load.
	Session sdk.SessionId `json:"session"`
	// CountedUSD is the agent's total for that session, as far as the log has it.
	CountedUSD float64 `json:"counted_usd"`
	// AuthMethod is the id of the way in which the agent last logged in.
	AuthMethod string `json:"auth_method,omitempty"`
}

func (d *driver) memoryFile() string { return filepath.Join(d.desk.Notes, "acp.json") }

func (d *driver) recall() error {
	data, err := os.ReadFile(d.memoryFile())
	if err == nil {
		err = json.Unmarshal(data, &d.memory)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("can't read %s: %w\nremove it to start a new conversation", d.memoryFile(), err)
	}
	return nil
}

func (d *driver) remember() {
	data, err := json.Marshal(d.memory)
	if err == nil {
		err = renameio.WriteFile(d.memoryFile(), data, 0o600)
	}
	if err != nil {
		d.desk.Warn("can't keep the conversation's id and cost for a resume: %v", err)
	}
}

// opened is the answer to session/new, session/load and session/resume alike.
type opened struct {
	SessionID     sdk.SessionId             `json:"sessionId"`
	ConfigOptions []sdk.SessionConfigOption `json:"configOptions"`
	Models        *olderModels              `json:"models"`
}

// initialized is the answer to initialize.
type initialized struct {
	ProtocolVersion   sdk.ProtocolVersion
	AgentCapabilities sdk.AgentCapabilities
	AuthMethods       []authMethod
}

// open takes the agent from its start to where it can be prompted.
func (d *driver) open(ctx context.Context) error {
	agent, err := sdk.SendRequest[initialized](d.conn, ctx, sdk.AgentMethodInitialize,
		sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	switch {
	case err != nil:
		return fmt.Errorf("the agent would not start: %s", d.explain(err))
	case agent.ProtocolVersion != sdk.ProtocolVersionNumber:
		return fmt.Errorf("the agent speaks version %d of ACP, and Andon speaks version %d\nupdate the older of the two",
			agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	d.authMethods = d.usableMethods(agent.AuthMethods)
	session, err := withLogin(ctx, d, func() (opened, error) { return d.openSession(ctx, agent.AgentCapabilities) })
	if err != nil {
		return fmt.Errorf("can't start a conversation: %s", d.explain(err))
	}
	d.session = session.SessionID
	if err := d.ensureAsking(ctx); err != nil {
		return fmt.Errorf("can't make the agent ask before it acts: %s", d.explain(err))
	}
	return d.openModels(ctx, session)
}

func (d *driver) openSession(ctx context.Context, can sdk.AgentCapabilities) (opened, error) {
	d.mu.Lock()
	earlier := d.memory.Session
	d.mu.Unlock()
	if earlier != "" {
		session, err := d.reopen(ctx, can, earlier)
		if err == nil || needsLogin(err) || d.gone() {
			return session, err
		}
		d.desk.Warn("the agent can't load its earlier conversation, so it starts without that history: %s", d.explain(err))
		d.mu.Lock()
		d.memory = memory{AuthMethod: d.memory.AuthMethod}
		d.mu.Unlock()
	}
	return sdk.SendRequest[opened](d.conn, ctx, sdk.AgentMethodSessionNew,
		sdk.NewSessionRequest{Cwd: d.desk.Dir, McpServers: []sdk.McpServer{}, Meta: d.sessionMeta()})
}

// reopen prefers a resume, which is a load without the replay.
func (d *driver) reopen(ctx context.Context, can sdk.AgentCapabilities, id sdk.SessionId) (opened, error) {
	method := sdk.AgentMethodSessionResume
	if can.SessionCapabilities.Resume == nil {
		method = sdk.AgentMethodSessionLoad
		if !can.LoadSession {
			return opened{}, errors.New("it has no way to")
		}
	}
	session, err := sdk.SendRequest[opened](d.conn, ctx, method,
		sdk.LoadSessionRequest{SessionId: id, Cwd: d.desk.Dir, McpServers: []sdk.McpServer{}, Meta: d.sessionMeta()})
	session.SessionID = id
	return session, err
}

func needsLogin(err error) bool {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	return ok && failure.Code == sdk.NewAuthRequired(nil).Code
}

// explain puts an agent's error in words, with the next step if it is not logged in.
func (d *driver) explain(err error) string {
	if needsLogin(err) {
		return fmt.Sprintf("the agent is not logged in: %s\n%s, then try again", errorText(err), d.loginHint())
	}
	return errorText(err)
}

// errorText includes the error's data, which often has the cause.
func errorText(err error) string {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err.Error()
	}
	if data := string(failure.Data); data != "" && data != "null" && data != "{}" {
		return failure.Message + " " + data
	}
	return failure.Message
}
