// Package doctor has the checks of `andon doctor`. It runs in the CLI. Start at Run.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/cli/background"
	"github.com/andon/andon/internal/cli/render"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/serve"
)

const (
	programTimeout = 10 * time.Second
	sandboxTimeout = 30 * time.Second
)

// These are the verdicts of a check. Only Fail changes the exit code.
const (
	OK   = "ok"
	Note = "note"
	Fail = "fail"
)

// Result is the result of one check. The first line of Detail says what was found, and any further lines are a hint.
type Result struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"`
}

// Options says what to check.
type Options struct {
	ConfigFile     string
	ConfigRequired bool // the user named the file, so it must exist
	DataDir        string
	Version        string // this program's version

	Core       *client.Client // nil if ConnectErr is set
	ConnectErr error
	Remote     bool // the core is the one that ANDON_URL names

	// StartCommand is the command that starts the core. VersionSwitchHint says how to replace a running core with
	// this version. Both appear in hints.
	StartCommand, VersionSwitchHint string
}

// Run performs every check, and returns the results in the order in which they are shown. It changes nothing.
func Run(ctx context.Context, setup Options) []Result {
	settings, configCheck := checkConfig(setup.ConfigFile, setup.ConfigRequired)
	coreCheck, workers := checkCore(ctx, setup)
	checks := []Result{
		checkProgram(ctx, "git", "--version", []int{2, 38}),
		checkProgram(ctx, "tmux", "-V", []int{3, 2}),
		checkOptional("bd", "beads and dispatch"),
		checkOptional("gh", "andon land --pr"),
		configCheck,
		checkDataFolder(setup.DataDir),
		coreCheck,
	}
	return slices.Concat(checks, checkSandboxes(ctx, settings), checkAgents(settings, workers))
}

// checkProgram checks that a required program is installed and is new enough. oldest holds the lowest major and minor
// version allowed.
func checkProgram(ctx context.Context, name, versionFlag string, oldest []int) Result {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, versionFlag)
	output, err := cmd.Output()
	if err != nil {
		return Result{name, Fail, fmt.Sprintf("%v\ninstall %s with your package manager", err, name)}
	}
	found := fmt.Sprintf("%s (%s)", strings.TrimSpace(string(output)), cmd.Path)
	// A development build has no version number, and counts as new enough.
	if numbers := regexp.MustCompile(`(\d+)\.(\d+)`).FindStringSubmatch(string(output)); numbers != nil {
		major, _ := strconv.Atoi(numbers[1])
		minor, _ := strconv.Atoi(numbers[2])
		if slices.Compare([]int{major, minor}, oldest) < 0 {
			return Result{name, Fail, fmt.Sprintf("%s is too old\ninstall %d.%d or later", found, oldest[0], oldest[1])}
		}
	}
	return Result{name, OK, found}
}

// checkOptional only looks for the program, because running it might contact a server or check for updates.
func checkOptional(name, neededFor string) Result {
	path, err := exec.LookPath(name)
	if err != nil {
		return Result{name, Note, "not installed; it is needed only for " + neededFor}
	}
	return Result{name, OK, path}
}

func checkConfig(path string, required bool) (config.Config, Result) {
	settings, err := serve.LoadConfig(path, required)
	if err != nil {
		return settings, Result{"config", Fail, err.Error()}
	}
	if _, err := os.Stat(path); err != nil {
		return settings, Result{"config", OK, "none at " + render.Path(path) + ", so the defaults apply"}
	}
	for _, repo := range settings.Repos {
		if _, err := os.Stat(repo.Path); err != nil && !api.IsGitURL(repo.Path) {
			return settings, Result{"config", Note, fmt.Sprintf("%s names a repository that is not there: %s", render.Path(path), repo.Path)}
		}
	}
	return settings, Result{"config", OK, render.Path(path)}
}

// checkDataFolder checks that the data folder can be written to, and creates nothing. If the folder does not exist
// yet, it checks the nearest parent that exists.
func checkDataFolder(dir string) Result {
	if err := serve.CheckDataFolder(dir); err != nil {
		return Result{"data", Fail, err.Error()}
	}
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	switch {
	case err != nil:
	case !info.IsDir():
		err = fmt.Errorf("%s is not a folder", nearest)
	case unix.Access(nearest, unix.W_OK|unix.X_OK) != nil:
		err = fmt.Errorf("%s can't be written to", nearest)
	case nearest != dir:
		return Result{"data", OK, render.Path(dir) + " will be made on first use"}
	default:
		return Result{"data", OK, render.Path(dir)}
	}
	return Result{"data", Fail, background.DataFolderError(err).Error()}
}

// checkCore checks that the core is running and can start sessions. It also returns the workers that are online.
func checkCore(ctx context.Context, setup Options) (Result, []api.Worker) {
	if setup.ConnectErr != nil {
		return Result{"core", Note, setup.ConnectErr.Error()}, nil
	}
	info, err := background.Probe(ctx, setup.Core)
	if errors.Is(err, client.ErrNoCore) && !setup.Remote {
		return Result{"core", Note, "not running; " + setup.StartCommand + " starts it"}, nil
	}
	var workers []api.Worker
	if err == nil {
		workers, err = setup.Core.Workers(ctx)
	}
	if err != nil {
		return Result{"core", Fail, err.Error()}, nil
	}
	core, _ := setup.Core.Core() // This can't fail, since the core has just answered.
	found := fmt.Sprintf("version %s at %s", info.Version, core.URL)
	workers = slices.DeleteFunc(workers, func(w api.Worker) bool { return !w.Online })
	switch {
	case len(workers) == 0:
		return Result{"core", Fail, found + " has no worker online, so no session can start\nstart one with `andon worker --core URL`, or restart the core without --no-worker"}, nil
	case info.Version != setup.Version:
		found += ", and this is " + setup.Version
		if !setup.Remote {
			found += "\n" + setup.VersionSwitchHint
		}
		return Result{"core", Note, found}, workers
	}
	return Result{"core", OK, found}, workers
}

// checkSandboxes never returns Fail, because sandboxes are optional.
func checkSandboxes(ctx context.Context, settings config.Config) (checks []Result) {
	ctx, cancel := context.WithTimeout(ctx, sandboxTimeout)
	defer cancel()
	problems := serve.ProbeSandboxes(ctx, settings.Runtimes)
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		if err := problems[name]; err != nil {
			checks = append(checks, Result{name, Note, err.Error()})
		} else {
			checks = append(checks, Result{name, OK, "sessions can run there"})
		}
	}
	return checks
}

// checkAgents uses what the workers report, because agents are found on a worker's PATH. With no worker, it can
// check only the agents in the config.
func checkAgents(settings config.Config, workers []api.Worker) (checks []Result) {
	installed := map[string]bool{}
	for _, worker := range workers {
		for _, agent := range worker.Agents {
			installed[agent.Name] = installed[agent.Name] || agent.Installed
		}
	}
	if len(workers) == 0 {
		checks = append(checks, Result{"agents", Note, "the built-in ones are checked while the core runs"})
		for name, agent := range settings.Agents {
			if len(agent.Command) > 0 {
				_, err := exec.LookPath(agent.Command[0])
				installed[name] = err == nil
			}
		}
	}
	var present, absent []string
	for _, name := range slices.Sorted(maps.Keys(installed)) {
		switch command := settings.Agents[name].Command; {
		case installed[name]:
			present = append(present, name)
		case len(command) > 0:
			checks = append(checks, Result{"agents", Fail, fmt.Sprintf("%s runs %s, which was not found\ninstall it, or give its whole path in the config", name, command[0])})
		default:
			absent = append(absent, name)
		}
	}
	if len(present) > 0 {
		checks = append(checks, Result{"agents", OK, strings.Join(present, ", ")})
	}
	if len(absent) > 0 {
		checks = append(checks, Result{"agents", Note, "not installed: " + strings.Join(absent, ", ")})
	}
	return checks
}
