package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/holder"
	"github.com/andon/andon/internal/lib/environ"
	"github.com/andon/andon/internal/sandbox/bridge"
	"github.com/andon/andon/internal/sandbox/engine"
	"github.com/andon/andon/internal/sandbox/filesync"
	"github.com/andon/andon/internal/sandbox/guest"
	"github.com/andon/andon/internal/worker/runtime"
	"github.com/andon/andon/internal/worker/runtime/tmux"
)

// setUpQuietly is a script that runs a repo's setup command and then a job. The setup's output is shown only if
// the setup fails.
const setUpQuietly = `(cd ` + guest.WorkDir + ` && exec /bin/sh -c "$1") >` + engine.Root + `/setup.log 2>&1 || { code=$?; cat ` + engine.Root + `/setup.log; echo "The setup failed."; exit $code; }; shift; exec "$@"`

// Start returns before the sandbox is up, so that the user can watch a slow start and cancel it.
func (r *Runtime) Start(ctx context.Context, id string, spec runtime.Spec) error {
	unlock, err := r.locks.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	if last, _ := holder.Folder(r.host.SessionDir(id)).LastState(); last.Run == spec.Run {
		return nil
	}
	settings, err := r.host.Config()
	if err != nil {
		return err
	}
	if within := spec.Sandbox.Within; within != "" && r.isUp(within) {
		client, err := r.bridge(within)
		if err != nil {
			return err
		}
		spec.Setup = ""
		spec.Sandbox.Bridge = &runtime.Bridge{Socket: client.Socket}
	} else {
		spec.Sandbox.Bridge, err = r.planSandbox(ctx, id, spec, settings.Runtimes)
		if err != nil {
			return err
		}
	}
	return r.Runtime.Start(ctx, id, withSandboxPaths(spec))
}

// isUp reports whether a session is running in its sandbox.
func (r *Runtime) isUp(id string) bool {
	_, err := r.folder(id).Load()
	last, _ := holder.Folder(r.host.SessionDir(id)).LastState()
	return err == nil && last.Run != 0 && last.End == nil && !r.folder(id).Has(bridge.RunEnded)
}

// planSandbox saves the plan for a run's sandbox, unless an earlier attempt has already saved it, and
// returns how to start the sandbox's bridge. It first destroys the previous run's sandbox.
func (r *Runtime) planSandbox(ctx context.Context, id string, spec runtime.Spec, settings config.Runtimes) (*runtime.Bridge, error) {
	folder := r.folder(id)
	socket, err := r.SocketPrefix(id)
	if err != nil {
		return nil, err
	}
	client := &runtime.Bridge{Socket: socket + bridgeSuffix, Argv: []string{r.host.Executable, bridgeArgument, string(folder)}, Env: os.Environ()}
	switch last, err := folder.Load(); {
	case errors.Is(err, fs.ErrNotExist):
	case err == nil && last.Run == spec.Run && !folder.Has(bridge.RunEnded):
		return client, nil
	default:
		if err := r.destroy(ctx, id); err != nil {
			return nil, err
		}
	}

	machine, _ := os.Hostname() // If this fails, the data folder alone identifies the installation.
	owner := fmt.Sprintf("%.4x", sha256.Sum256([]byte(machine+r.host.DataDir)))
	sb := engine.Sandbox{
		Name:            fmt.Sprintf("andon-%s-%s-%d", owner, id, spec.Run),
		Owner:           owner,
		ID:              id,
		Tenant:          cmp.Or(spec.Sandbox.Tenant, api.DefaultTenant),
		SandboxSettings: r.engine.New(settings).Settings(),
		TTY:             spec.JobOutput == "",
		Folder:          folder.EngineDir(),
		Cache:           filepath.Join(r.host.DataDir, "cache"),
		Socket:          socket,
	}
	sb.Image = cmp.Or(spec.Sandbox.Image, sb.Image)
	sb.Offline = sb.Offline || spec.Sandbox.Offline
	sb.Env = nil
	sb.PassEnv = nil
	if sb.Guest == "" && isStaticLinuxProgram(r.host.Executable) {
		sb.Guest = r.host.Executable
	}
	wanted := spec.Sandbox.Files
	files := filesync.Plan{Dir: spec.Dir, Checkout: wanted.Checkout, Trial: wanted.Trial, Copy: wanted.Copy, Home: wanted.Home}
	storedSettings, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	return client, folder.Save(bridge.Plan{
		Run: spec.Run, Runtime: r.engine.Name, Config: storedSettings, Sandbox: sb, Files: files,
		Controller: socket + tmux.ControllerSuffix, Core: spec.Sandbox.Core, Port: spec.Sandbox.Port,
	})
}

// isStaticLinuxProgram reports whether a program is built for Linux and needs no shared libraries, so that it runs
// in any image.
func isStaticLinuxProgram(path string) bool {
	program, err := elf.Open(path)
	if err != nil {
		return false
	}
	defer program.Close()
	return !slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}

func (r *Runtime) Variables(runtimes config.Runtimes, outside map[string]string) map[string]string {
	settings := r.engine.New(runtimes).Settings()
	named := map[string]string{}
	for _, name := range settings.PassEnv {
		if value, set := outside[name]; set {
			named[name] = value
		}
	}
	maps.Copy(named, settings.Env)
	return named
}

// withSandboxPaths replaces the paths in a run's spec with those inside the sandbox.
func withSandboxPaths(spec runtime.Spec) runtime.Spec {
	here := filepath.Join(guest.WorkDir, spec.Subdir)
	spec.Env = append([]string{"HOME=" + guest.HomeDir, "PWD=" + here}, spec.Env...)
	spec.Dir = guest.WorkDir
	spec.Agent.Top = guest.WorkDir
	spec.Agent.Dir = here
	spec.Agent.Home = guest.AgentDir
	spec.Agent.UserHome = environ.Get(spec.Env, "HOME")
	spec.Agent.Andon = guest.BinDir + "/andon"
	spec.Agent.Sandboxed = true
	if spec.JobOutput != "" && spec.Setup != "" {
		spec.Argv = append([]string{"/bin/sh", "-c", setUpQuietly, "job", spec.Setup}, spec.Argv...)
	}
	return spec
}
