package start

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/worker/beads"
	"github.com/andon/andon/internal/worker/checkpoint"
	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/session"
)

// launch is one attempt at a start task. Its steps fill in the last group of fields, from top to bottom.
type launch struct {
	feature.Deps
	beads       Beads
	checkpoints Checkpoints
	screens     Screens

	session *session.Session
	task    api.Task

	runtime  runtime.Runtime
	settings config.Config
	bead     *beads.Assignment // nil for a session without a bead
	// record is the session's record as this launch found or planned it. Its fields WorktreeCreated and SetupPassed
	// keep the values that they had before the launch.
	record          session.Record
	repoConfig      config.Repo // zero unless the session has a worktree of its own
	program         agent.Spec
	spec            runtime.Spec
	firstCheckpoint *checkpoint.Pending
}

// run starts the session's program. It checks as much as possible before it creates anything.
func (l *launch) run(ctx context.Context) error {
	steps := []func(context.Context) error{
		l.checkRequest,
		l.chooseFolder,
		l.buildSpec,
		l.claimBead,
		l.saveRecord,
		l.prepareFolder,
		l.startRun,
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkRequest makes sure that the runtime works, that the config can be read, and that the bead is free.
func (l *launch) checkRequest(ctx context.Context) (err error) {
	l.runtime, err = l.Machine.Runtime(l.task.Start.Runtime)
	if err != nil {
		return err
	}
	if err := l.runtime.Check(); err != nil {
		return err
	}
	l.settings, err = l.Machine.Config()
	if err != nil {
		return err
	}
	l.bead, err = l.beads.FindAssignment(ctx, l.task)
	return err
}

// chooseFolder plans where a new session will work. A session that has a record keeps its folder.
func (l *launch) chooseFolder(ctx context.Context) (err error) {
	l.record = l.session.Record()
	if l.record.Dir == "" {
		l.record, err = l.planFolder(ctx)
		if err != nil {
			return err
		}
		if err := l.Machine.SaveCallerEnv(l.task, l.record); err != nil {
			return err
		}
	}
	if l.record.OwnsWorktree() {
		l.repoConfig = session.RepoSettings(l.settings, *l.record.Checkout)
	}
	return nil
}

// buildSpec reserves the session's port, builds the spec of the run, and makes sure that its program is installed.
func (l *launch) buildSpec(context.Context) (err error) {
	request := l.task.Start
	l.record.Port, err = l.Machine.Ports.Reserve(l.session.ID, l.record.Port)
	if err != nil {
		return err
	}
	l.program, err = l.Machine.Agents.Resolve(request.SessionCreated, l.settings)
	if err != nil {
		return err
	}
	if err := request.Check(request.Agent, l.program.Capabilities); err != nil {
		return err
	}
	l.spec, err = l.Machine.AgentSpec(l.session, l.specRequest(), l.program, l.repoConfig)
	if err != nil {
		return err
	}
	// A resumed session keeps the size that its terminal had last.
	if last, err := l.screens.LastScreen(l.session); err == nil && l.task.Run > 1 && last.Cols > 0 {
		l.spec.Size = last.Size
	}
	return l.checkProgram()
}

func (l *launch) specRequest() session.SpecRequest {
	return session.SpecRequest{Task: l.task, Created: l.task.Start.SessionCreated, Record: l.record, Runtime: l.runtime, Settings: l.settings}
}

// checkProgram fails if the run's program is not installed. It leaves the search to the
// holder if the program may come from the worktree, from the setup or from a sandbox's image.
func (l *launch) checkProgram() error {
	name := l.spec.Argv[0]
	isInWorktree := !filepath.IsAbs(name) && strings.Contains(name, "/")
	if isInWorktree || l.repoConfig.Setup != "" || runtime.WorksOnCopy(l.runtime) {
		return nil
	}
	_, err := environ.FindProgram(name, l.task.Start.Repo, l.spec.Env)
	return err
}

// claimBead claims the session's bead if it has one, and makes the bead's text the agent's first message.
func (l *launch) claimBead(ctx context.Context) error {
	if err := l.beads.RecordDatabase(l.session, l.record.Checkout); err != nil {
		return err
	}
	if l.bead == nil {
		return nil
	}
	brief, err := l.beads.Claim(ctx, l.session, l.task, l.bead, l.program)
	if err != nil {
		return err
	}
	if brief != "" && slices.Contains(l.runtime.Capabilities(), api.CanInput) {
		// Despite its name, Handover marks any text that Andon wrote, and not only the summary for a fork.
		l.spec.Agent.Prompt = &api.Delivery{MessageID: api.BriefID(l.session.ID), Text: brief, Handover: true}
	}
	return nil
}

// saveRecord saves the plan before the worktree is made, so that if the worker is killed meanwhile, its next process
// can finish or remove the worktree.
func (l *launch) saveRecord(context.Context) error {
	l.record.Protocol = l.program.Protocol
	l.record.NotifyOnInput = l.program.Protocol == api.ProtocolTerminal && !l.program.Plain
	return l.session.Update(func(r *session.Record) { *r = l.record })
}

// startRun begins the first checkpoint, and starts the program in its runtime.
func (l *launch) startRun(ctx context.Context) error {
	if err := l.Machine.CompleteAgentSpec(&l.spec, l.specRequest(), l.program); err != nil {
		return err
	}
	if l.task.Start.Worktree && !l.record.WorktreeCreated {
		l.firstCheckpoint = l.checkpoints.BeginInNewWorktree(ctx, l.session)
	} else {
		l.firstCheckpoint = l.checkpoints.BeginInExistingFolder(ctx, l.session)
	}
	if err := errors.Join(l.screens.DeleteLastScreen(l.session), os.MkdirAll(l.spec.Agent.Home, 0o700)); err != nil {
		return err
	}
	if err := l.runtime.Start(ctx, l.session.ID, l.spec); err != nil {
		return fmt.Errorf("can't start the session: %w", err)
	}
	return nil
}

func (l *launch) launchedEvent() api.SessionLaunched {
	capabilities := slices.Concat(l.runtime.Capabilities(), l.program.Capabilities)
	if l.record.Checkout != nil {
		capabilities = append(capabilities, api.CanDiff)
	}
	return api.SessionLaunched{Capabilities: capabilities, Port: l.record.Port, Protocol: l.record.Protocol}
}
