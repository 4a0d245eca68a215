// Package pi drives the Pi coding agent over its RPC mode: a JSON record a
// line, as docs/rpc.md in Pi's package describes.
package pi

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
)

//go:embed gate.ts
var gateExtension []byte

type driver struct {
	agent.Structured
	desk *agent.Controller
	rpc  *rpc

	// These belong to the goroutine that reads Pi's output.
	turn      turn
	idleCheck int // the number of the only idle check whose answer counts
	queued    int // messages in Pi's own queues
	calls     map[string]*call

	mu           sync.Mutex
	model        model
	handover     *handover
	compacting   bool
	stopping     error           // why we have told Pi to end this turn
	rewound      error           // how the last rewind went
	dialogs      context.Context // ends with a cancel
	closeDialogs context.CancelFunc
}

// Definition describes Pi. It also covers any other program that the config says speaks Pi's protocol.
func Definition() agent.Definition {
	return agent.Definition{
		Name:              "pi",
		Command:           []string{"pi"},
		Protocol:          api.ProtocolPi,
		Fallback:          true,
		NewDriver:         newDriver,
		Capabilities:      []api.Capability{api.CanChat, api.CanModel, api.CanBudget, api.CanHistory},
		AsksApproval:      true,
		SteersDuringTools: true,
		ProtectedFiles:    []string{".pi"},
		ToolEnv: agent.ToolEnv{
			Variables: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"},
			Marker:    "PI_CODING_AGENT",
			Settings:  []string{"PI_MODEL", "PI_PROVIDER", "PI_REASONING_LEVEL"},
		},
		History: historyFiles{},
	}
}

func newDriver(d *agent.Controller) agent.Driver {
	p := &driver{desk: d, rpc: newRPC(), calls: map[string]*call{}}
	p.dialogs, p.closeDialogs = context.WithCancel(context.Background())
	return p
}

// Prepare gives Pi our gate, and a folder in which the next run finds this one's history.
func (p *driver) Prepare(argv, env []string) (newArgv, newEnv []string, err error) {
	gate, err := p.desk.Provide("gate.ts", gateExtension)
	if err != nil {
		return nil, nil, fmt.Errorf("write Pi's gate: %w", err)
	}
	flags := []string{"--mode", "rpc", "--extension", gate, "--session-dir", filepath.Join(p.desk.Home, historyDir), "--session-id", "andon"}
	if p.desk.Inherits {
		flags = append(flags, "--fork", filepath.Join(p.desk.Home, inheritance))
	}
	if p.desk.Model != "" {
		flags = append(flags, "--model", p.desk.Model)
	}
	return slices.Concat(argv, flags), append(env, "ANDON_USER_DIR="+p.desk.UserDir), nil
}

func (p *driver) Run(ctx context.Context, program agent.Program) error {
	go p.rpc.write(program.Stdin)
	go func() {
		defer close(p.rpc.gone)
		for line := range agent.Lines(program.Stdout) {
			p.handle(line)
		}
	}()
	// If Pi has gone, its exit says more than we could.
	if err := p.greet(ctx); err != nil && !errors.Is(err, errGone) && ctx.Err() == nil {
		return err
	}
	select {
	case <-p.rpc.gone:
	case <-ctx.Done():
	}
	return nil
}

func (p *driver) greet(ctx context.Context) error {
	state, err := request[state](ctx, p.rpc, command{Type: "get_state"})
	if err != nil {
		return err
	}
	if !state.Model.exists() {
		return errors.New("pi has no model: it is not logged in\nrun pi and use /login, or set a provider's API key; then resume the session")
	}
	// A session with a history goes on, so that it can be given another model.
	if err := p.checkBudget(state.Model); err != nil && state.MessageCount == 0 {
		return err
	}
	if _, err := p.listModels(ctx); err != nil {
		return err
	}
	p.reportLostHistory(state)
	if mark := p.desk.StartMark; mark != nil {
		if err := p.Rewind(ctx, *mark); err != nil {
			p.desk.Warn("Pi could not take its conversation back to the checkpoint: %v", err)
		}
	}
	p.use(state.Model)
	p.desk.Ready()
	return nil
}

func (p *driver) locked(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fn()
}
