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

//go:embed extension.ts
var extensionSource []byte

// driver implements agent.Driver and agent.Rewinder.
type driver struct {
	agent.Structured
	controller *agent.Controller
	rpc        *rpc
	models     *models
	history    *history

	// Only the goroutine that reads Pi's output uses these.
	tools          *tools
	turn           turn
	idleCheck      int // the number of the latest idle check; answers to earlier ones are ignored
	queuedMessages int // how many messages wait in Pi's own queues

	mu           sync.Mutex
	delivery     *delivery // the message being delivered, if there is one
	compacting   bool
	stopReason   error           // why Pi has been told to end this turn, or nil
	dialogsCtx   context.Context // ends with a cancel, which withdraws the open dialogs
	closeDialogs context.CancelFunc
}

func newDriver(c *agent.Controller) agent.Driver {
	rpc := newRPC()
	d := &driver{
		controller: c,
		rpc:        rpc,
		models:     &models{controller: c, rpc: rpc},
		history:    &history{controller: c, rpc: rpc},
		tools:      &tools{controller: c, rpc: rpc, calls: map[string]*call{}},
	}
	d.dialogsCtx, d.closeDialogs = context.WithCancel(context.Background())
	return d
}

// Prepare makes Pi load the extension, and keep its history in a folder where the next run finds it.
func (d *driver) Prepare(argv, env []string) (newArgv, newEnv []string, err error) {
	c := d.controller
	extension, err := c.Files.WriteToHome("gate.ts", extensionSource)
	if err != nil {
		return nil, nil, fmt.Errorf("write Andon's extension for Pi: %w", err)
	}
	flags := []string{"--mode", "rpc", "--extension", extension, "--session-dir", filepath.Join(c.Home, historyDir), "--session-id", "andon"}
	if c.HasCopiedHistory {
		flags = append(flags, "--fork", filepath.Join(c.Home, copiedHistoryFile))
	}
	if c.Model != "" {
		flags = append(flags, "--model", c.Model)
	}
	return slices.Concat(argv, flags), append(env, "ANDON_USER_DIR="+c.UserDir), nil
}

func (d *driver) Run(ctx context.Context, program agent.Program) error {
	go d.rpc.write(program.Stdin)
	go func() {
		defer close(d.rpc.exited)
		for line := range agent.Lines(program.Stdout) {
			d.handleLine(line)
		}
	}()
	// If Pi has exited, the holder reports its exit code and last output, which say more than err.
	if err := d.start(ctx); err != nil && !errors.Is(err, errExited) && ctx.Err() == nil {
		return err
	}
	select {
	case <-d.rpc.exited:
	case <-ctx.Done():
	}
	return nil
}

// start checks that Pi has a usable model and the right history, and then reports that it is ready.
func (d *driver) start(ctx context.Context) error {
	state, err := request[state](ctx, d.rpc, command{Type: "get_state"})
	if err != nil {
		return err
	}
	if !state.Model.exists() {
		return api.Failure(codeNoModel, "pi has no model: it is not logged in").
			WithHint("run pi and use /login, or set a provider's API key; then resume the session")
	}
	// A session that has a history starts anyway, so that the user can switch it to another model.
	if err := d.models.checkPrices(state.Model); err != nil && state.MessageCount == 0 {
		return err
	}
	if _, err := d.models.list(ctx); err != nil {
		return err
	}
	d.history.warnIfLost(state)
	if mark := d.controller.StartMark; mark != nil {
		if err := d.history.rewind(ctx, *mark); err != nil {
			d.controller.Warn("Pi could not take its conversation back to the checkpoint: %v", err)
		}
	}
	d.models.setCurrent(state.Model)
	d.controller.Ready()
	return nil
}

// SetModel takes a name of the form provider/id.
func (d *driver) SetModel(ctx context.Context, name string) error {
	return d.models.switchTo(ctx, name)
}

func (d *driver) Rewind(ctx context.Context, mark string) error { return d.history.rewind(ctx, mark) }

// isStopping reports whether Pi has been told to end this turn.
func (d *driver) isStopping() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stopReason != nil
}

func (d *driver) locked(fn func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fn()
}
