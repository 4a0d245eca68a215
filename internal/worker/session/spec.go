package session

import (
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/agentconfig"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/secret"
)

// This file builds every runtime.Spec: for an agent, a job or a check.

// commandRecordingLimit is small, because a command's output goes to a file and not to its terminal.
const commandRecordingLimit = 1 << 20

// sandboxShell replaces the user's shell in a sandbox, whose image may not have that shell.
var sandboxShell = []string{"/bin/sh", "-c", "command -v bash >/dev/null && exec bash; exec /bin/sh"}

// SpecRequest is what the spec of any run is built from.
type SpecRequest struct {
	// Task is the task that starts the run. Its kind must have NeedsEnv.
	Task    api.Task
	Created api.SessionCreated
	// Record has the folder and the port for the run. A check puts its own folder and port in this copy of the record.
	Record   Record
	Runtime  runtime.Runtime
	Settings config.Config
}

// Command is a job or a check. It has no agent and no input.
type Command struct {
	Argv []string
	// Run is the run's number. A runtime starts each number only once.
	Run        int
	OutputFile string
	Timeout    time.Duration
	// AtTop runs the command at the top of the folder, even if the session works in a subfolder.
	AtTop bool
}

// AgentSpec builds the spec for a start task. It works before the worktree exists, so that an invalid start fails
// before it creates anything. Call CompleteAgentSpec once the worktree is there.
func (m *Machine) AgentSpec(s *Session, request SpecRequest, program agent.Spec, repo config.Repo) (runtime.Spec, error) {
	task, work, rec := request.Task, request.Task.Start, request.Record
	return m.buildSpec(request, program, func(spec *runtime.Spec) {
		spec.Run = task.Run
		spec.Argv = program.Command
		spec.Shell = agent.Shell()
		spec.RecordingLimit = int64(request.Settings.RecordingLimitMiB) << 20
		spec.Agent = agentconfig.Config{
			Protocol:         program.Protocol,
			Kind:             program.Kind,
			Plain:            program.Plain,
			Dir:              rec.Dir,
			Home:             s.AgentHome(),
			Andon:            filepath.Join(m.binDir(), "andon"),
			Model:            work.Model,
			BudgetUSD:        work.BudgetUSD,
			SpentUSD:         work.SpentUSD,
			StallAfter:       request.Settings.StallAfter(),
			StartMark:        work.Mark,
			HasCopiedHistory: program.History != nil && program.History.HasUnusedCopy(s.AgentHome()),
			Secrets:          append(Secrets(program.Env, task.Env, task.Access), secret.InEnvironment(spec.Env)...),
		}
		if slices.Contains(request.Runtime.Capabilities(), api.CanInput) {
			spec.Agent.Prompt = work.Prompt
		}
		if !rec.OwnsWorktree() {
			return
		}
		// The output of a failed setup is quoted in the log, and may show the copied files.
		spec.Agent.Secrets = append(spec.Agent.Secrets, secret.InCopies(rec.Checkout.CopySources(), repo.Copy)...)
		// Files that came out of a sandbox do not inherit the trust that the user's checkout has.
		if !runtime.IsIsolated(request.Runtime) && !rec.Checkout.Distrusted {
			spec.Agent.UserDir = filepath.Join(rec.Checkout.Repo, rec.Checkout.Subdir)
		}
	})
}

// CompleteAgentSpec completes a spec from AgentSpec with the parts that depend on what the worktree contains.
func (m *Machine) CompleteAgentSpec(spec *runtime.Spec, request SpecRequest, program agent.Spec) (err error) {
	spec.Subdir = request.Record.subdir()
	spec.Agent.Top = request.Record.Dir
	spec.Agent.Dir = filepath.Join(request.Record.Dir, spec.Subdir)
	if !runtime.IsIsolated(request.Runtime) {
		spec.Env, err = m.runEnvironment(request, program)
	}
	return err
}

// CommandSpec builds the spec for a job or a check, which has the same environment as the session's agent.
// It also returns the secret values in that environment.
func (m *Machine) CommandSpec(request SpecRequest, command Command) (_ runtime.Spec, secrets []string, _ error) {
	program, _ := m.Agents.Resolve(request.Created, request.Settings) // An agent that is no longer in the config adds no variables.
	var envSecrets []string
	spec, err := m.buildSpec(request, program, func(spec *runtime.Spec) {
		spec.Run = command.Run
		spec.Argv = command.Argv
		spec.RecordingLimit = commandRecordingLimit
		spec.Agent = agentconfig.Config{Protocol: api.ProtocolTerminal, Plain: true, StallAfter: command.Timeout}
		spec.JobOutput = command.OutputFile
		spec.JobTimeout = command.Timeout
		if command.AtTop {
			spec.Env = append(spec.Env, "PWD="+spec.Dir)
		} else {
			spec.Subdir = request.Record.subdir()
		}
		envSecrets = secret.InEnvironment(spec.Env)
	})
	given := Secrets(program.Env, request.Task.Env, request.Task.Access)
	return spec, slices.Concat(given, spec.Agent.Secrets, envSecrets), err
}

// buildSpec sets what all runs have in common, lets addProgram add the program, and then adapts the spec to a sandbox.
func (m *Machine) buildSpec(request SpecRequest, program agent.Spec, addProgram func(*runtime.Spec)) (runtime.Spec, error) {
	env, err := m.runEnvironment(request, program)
	if err != nil {
		return runtime.Spec{}, err
	}
	spec := runtime.Spec{Dir: request.Record.Dir, Env: env, Size: request.Created.Size}
	addProgram(&spec)
	spec.Agent.StateDir = m.SessionDir(request.Task.SessionID)

	isolator, isolated := request.Runtime.(runtime.Isolator)
	switch created := request.Created; {
	case !isolated && (created.Image != "" || created.Offline):
		err = api.Invalid(api.CodeNotASandbox, "the %s runtime has no images, and can't turn the network off", request.Record.Runtime).
			WithHint("choose a sandbox as the runtime, as in `andon new --runtime docker`")
	case !isolated:
	case runtime.WorksOnCopy(request.Runtime) && !created.Worktree:
		err = api.Invalid(api.CodeSandboxNeedsWorktree, "a sandbox must not change your own folder, so it needs a worktree")
	default:
		err = m.isolate(&spec, isolator, request, program)
	}
	return spec, err
}

// isolate adapts a spec to a sandbox. The run gets a copy of its folder, and only the variables that were named for it.
func (m *Machine) isolate(spec *runtime.Spec, isolator runtime.Isolator, request SpecRequest, program agent.Spec) error {
	task, created, rec := request.Task, request.Created, request.Record
	repo := RepoSettings(request.Settings, *rec.Checkout)
	isAgent := spec.JobOutput == ""
	isTrial := spec.Dir != rec.Checkout.Path
	spec.Sandbox = runtime.Sandbox{
		Tenant:  task.Tenant,
		Image:   created.Image,
		Offline: created.Offline,
		Files:   runtime.Files{Checkout: rec.Checkout, Copy: repo.Copy, Home: spec.Agent.Home, Trial: isTrial},
	}
	switch {
	case isAgent:
		spec.Sandbox.Port = rec.Port
	case !isTrial:
		// A job runs in the session's sandbox. If that sandbox is not running, the job gets a new
		// sandbox, which needs the setup.
		spec.Sandbox.Within = task.SessionID
		spec.Setup = repo.Setup
	}

	own := request.ownVariables()
	if created.Bead != "" {
		own["ANDON_BEAD"] = created.Bead
	}
	if created.MaySpawn { // Only a session that may start others needs to reach the core.
		maps.Copy(own, task.Access)
		spec.Sandbox.Core = loopbackAddress(task.Access[client.URLVariable])
	}
	shell, err := m.shellEnvironment(task.SessionID, rec)
	if err != nil {
		return err
	}
	named := isolator.Variables(request.Settings.Runtimes, shell)
	defaults := map[string]string{"COLORTERM": "truecolor", "LANG": "C.UTF-8"}
	spec.Env = mergeVariables(defaults, named, program.Env, task.Env, own)
	spec.Agent.Secrets = append(spec.Agent.Secrets, Secrets(named)...)

	spec.Shell = sandboxShell
	if isAgent && len(created.Command) == 0 && slices.Equal(spec.Argv, agent.Shell()) {
		spec.Argv = sandboxShell
	}
	return nil
}

// loopbackAddress returns the host and port of a URL on this machine's loopback interface.
// It returns "" for any other URL, which a sandbox can reach by itself.
func loopbackAddress(coreURL string) string {
	core, err := url.Parse(coreURL)
	if err == nil && (core.Hostname() == "localhost" || net.ParseIP(core.Hostname()).IsLoopback()) {
		return core.Host
	}
	return ""
}
