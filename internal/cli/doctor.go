package cli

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

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/serve"
)

// The verdicts. Only a failure changes the exit code.
const (
	checkOK   = "ok"
	checkNote = "note"
	checkFail = "fail"
)

type check struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	Detail  string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check that Andon has what it needs",
		Example: "  andon doctor\n  andon doctor --config new.toml",
		Args:    exactly(),
		RunE:    a.run(func(ctx context.Context, _ []string) error { return a.doctor(ctx) }),
	}
}

func (a *app) doctor(ctx context.Context) error {
	settings, configCheck := a.checkConfig()
	coreCheck, workers := a.checkCore(ctx)
	checks := []check{
		checkProgram(ctx, "git", "--version", []int{2, 38}),
		checkProgram(ctx, "tmux", "-V", []int{3, 2}),
		checkOptional("bd", "beads and dispatch"),
		checkOptional("gh", "andon land --pr"),
		configCheck,
		checkDataFolder(a.dataDir()),
		coreCheck,
	}
	checks = slices.Concat(checks, checkSandboxes(ctx, settings), checkAgents(settings, workers))

	var failure error
	var t table
	for _, c := range checks {
		if c.Verdict == checkFail {
			failure = exitCode(exitFailure)
		}
		for line := range strings.SplitSeq(c.Detail, "\n") {
			t.add(c.Verdict, c.Name, line)
			c.Verdict, c.Name = "", ""
		}
	}
	if a.json {
		a.printJSON(checks)
	} else {
		a.printTable(t)
	}
	return failure
}

func checkProgram(ctx context.Context, name, versionFlag string, oldest []int) check {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, versionFlag)
	output, err := cmd.Output()
	if err != nil {
		return check{name, checkFail, fmt.Sprintf("%v\ninstall %s with your package manager", err, name)}
	}
	found := fmt.Sprintf("%s (%s)", strings.TrimSpace(string(output)), cmd.Path)
	// A build from the main branch has no number, and is new enough.
	if numbers := regexp.MustCompile(`(\d+)\.(\d+)`).FindStringSubmatch(string(output)); numbers != nil {
		major, _ := strconv.Atoi(numbers[1])
		minor, _ := strconv.Atoi(numbers[2])
		if slices.Compare([]int{major, minor}, oldest) < 0 {
			return check{name, checkFail, fmt.Sprintf("%s is too old\ninstall %d.%d or later", found, oldest[0], oldest[1])}
		}
	}
	return check{name, checkOK, found}
}

// checkOptional does not run the program, which may call home or look for an update.
func checkOptional(name, neededFor string) check {
	path, err := exec.LookPath(name)
	if err != nil {
		return check{name, checkNote, "not installed; it is needed only for " + neededFor}
	}
	return check{name, checkOK, path}
}

func (a *app) checkConfig() (config.Config, check) {
	path, named := a.configFile()
	settings, err := config.Load(path, named)
	if err != nil {
		return settings, check{"config", checkFail, err.Error()}
	}
	if _, err := os.Stat(path); err != nil {
		return settings, check{"config", checkOK, "none at " + homeAsTilde(path) + ", so the defaults apply"}
	}
	for _, repo := range settings.Repos {
		if _, err := os.Stat(repo.Path); err != nil && !api.IsGitURL(repo.Path) {
			return settings, check{"config", checkNote, fmt.Sprintf("%s names a repository that is not there: %s", homeAsTilde(path), repo.Path)}
		}
	}
	return settings, check{"config", checkOK, homeAsTilde(path)}
}

// checkDataFolder makes nothing: for a folder that is not there yet, it looks at the nearest that is.
func checkDataFolder(dir string) check {
	if err := serve.CheckDataFolder(dir); err != nil {
		return check{"data", checkFail, err.Error()}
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
		return check{"data", checkOK, homeAsTilde(dir) + " will be made on first use"}
	default:
		return check{"data", checkOK, homeAsTilde(dir)}
	}
	return check{"data", checkFail, dataFolderError(err).Error()}
}

// checkCore also gives the workers that are online.
func (a *app) checkCore(ctx context.Context) (check, []api.Worker) {
	if err := a.connect(); err != nil {
		return check{"core", checkNote, err.Error()}, nil
	}
	info, err := a.probe(ctx)
	if errors.Is(err, client.ErrNoCore) && !remote() {
		return check{"core", checkNote, "not running; " + a.suggest() + " starts it"}, nil
	}
	var workers []api.Worker
	if err == nil {
		workers, err = a.core.Workers(ctx)
	}
	if err != nil {
		return check{"core", checkFail, err.Error()}, nil
	}
	core, _ := a.core.Core() // it has just answered
	found := fmt.Sprintf("version %s at %s", info.Version, core.URL)
	workers = slices.DeleteFunc(workers, func(w api.Worker) bool { return !w.Online })
	switch {
	case len(workers) == 0:
		return check{"core", checkFail, found + " has no worker online, so no session can start\nstart one with `andon worker --core URL`, or restart the core without --no-worker"}, nil
	case info.Version != version():
		found += ", and this is " + version()
		if !remote() {
			found += "\n" + a.switchHint()
		}
		return check{"core", checkNote, found}, workers
	}
	return check{"core", checkOK, found}, workers
}

// checkSandboxes never fails: tmux alone is enough.
func checkSandboxes(ctx context.Context, settings config.Config) (checks []check) {
	ctx, cancel := context.WithTimeout(ctx, 3*probeTimeout)
	defer cancel()
	problems := serve.ProbeSandboxes(ctx, settings.Runtimes)
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		if err := problems[name]; err != nil {
			checks = append(checks, check{name, checkNote, err.Error()})
		} else {
			checks = append(checks, check{name, checkOK, "sessions can run there"})
		}
	}
	return checks
}

// checkAgents asks the workers, whose PATH is the one that counts. With none, it can look only for the config's agents.
func checkAgents(settings config.Config, workers []api.Worker) (checks []check) {
	installed := map[string]bool{}
	for _, worker := range workers {
		for _, agent := range worker.Agents {
			installed[agent.Name] = installed[agent.Name] || agent.Installed
		}
	}
	if len(workers) == 0 {
		checks = append(checks, check{"agents", checkNote, "the built-in ones are checked while the core runs"})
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
			checks = append(checks, check{"agents", checkFail, fmt.Sprintf("%s runs %s, which was not found\ninstall it, or give its whole path in the config", name, command[0])})
		default:
			absent = append(absent, name)
		}
	}
	if len(present) > 0 {
		checks = append(checks, check{"agents", checkOK, strings.Join(present, ", ")})
	}
	if len(absent) > 0 {
		checks = append(checks, check{"agents", checkNote, "not installed: " + strings.Join(absent, ", ")})
	}
	return checks
}
