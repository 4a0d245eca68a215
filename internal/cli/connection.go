package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/background"
	"github.com/andon/andon/internal/lib/process"
)

// connect sets a.core. It makes no request.
func (a *app) connect() error {
	if a.core != nil {
		return nil
	}
	if err := a.restoreSessionEnv(); err != nil {
		return err
	}
	core, err := client.Find(a.dataDir())
	if err != nil {
		return err
	}
	a.core = core
	a.core.OnOutage = func(error) { a.out.Notef("lost the core; waiting for it to come back") }
	return nil
}

// coreIsRemote reports whether ANDON_URL names the core. The CLI never starts such a core.
func coreIsRemote() bool { return os.Getenv(client.URLVariable) != "" }

// ensureCore connects to the core. If no core answers, it first starts one in the background. Sessions that the
// command creates afterwards get this shell's variables.
func (a *app) ensureCore(ctx context.Context, listen string) (api.Info, error) {
	info, err := a.findOrStartCore(ctx, listen)
	if err == nil {
		a.shareEnvironment(info)
	}
	return info, err
}

func (a *app) findOrStartCore(ctx context.Context, listen string) (api.Info, error) {
	if err := a.connect(); err != nil {
		return api.Info{}, err
	}
	info, err := background.Probe(ctx, a.core)
	if coreIsRemote() || api.HasCode(err, api.CodeStandby) {
		return info, err
	}
	if err != nil {
		a.out.ShowProgress("starting the core")
		defer a.out.ClearProgress()
		return background.Start(ctx, a.core, a.dataDir(), a.serveArgs(listen))
	}
	if info.Version != version() {
		a.out.Notef("the core is version %s, and this is %s\n%s", info.Version, version(), a.versionSwitchHint())
	}
	return info, nil
}

// connectForPlugin connects for andon rpc and andon mcp. They may start before the core does, so a missing core is
// not an error.
func (a *app) connectForPlugin(ctx context.Context) error {
	if err := a.connect(); err != nil {
		return err
	}
	if coreIsRemote() {
		return nil
	}
	info, err := background.Probe(ctx, a.core)
	if err != nil {
		info.Version = version() // A core that starts later will be this same program.
	}
	a.shareEnvironment(info)
	return nil
}

// shareEnvironment passes this shell's variables to new sessions, if the core is on this machine and has this
// version. Another version might reject them.
func (a *app) shareEnvironment(core api.Info) {
	if !coreIsRemote() && core.Version == version() {
		a.core.CallerEnv = client.Environment()
	}
}

// restoreSessionEnv restores the Andon variables of the session that this process runs in. Agents remove them from
// the environment of their tools and MCP servers, and without them the CLI would use the operator's token from the
// data folder.
func (a *app) restoreSessionEnv() (err error) {
	if coreIsRemote() || os.Getenv(client.SessionVariable) != "" {
		return nil
	}
	getenv := process.EnclosingSessionEnv()
	data, _ := filepath.EvalSymlinks(absolutePath(a.dataDir())) // A folder that does not exist has no sessions.
	if getenv == nil || data == "" || !strings.HasPrefix(getenv(process.MarkVariable), data+"/") {
		return nil
	}
	for _, name := range []string{client.SessionVariable, client.URLVariable, client.TokenVariable} {
		err = errors.Join(err, os.Setenv(name, getenv(name)))
	}
	return err
}

// serveArgs returns the arguments that start a core with this command's data folder and config.
func (a *app) serveArgs(listen string) []string {
	args := []string{"serve", "--data", a.dataDir(), "--listen", listenAddress(listen)}
	if file, named := a.configFile(); named {
		args = append(args, "--config", file)
	}
	return args
}
