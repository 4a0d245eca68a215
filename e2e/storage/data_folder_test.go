package storage

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
)

// processesMentioning returns the processes that have this HOME, and this text in their command line.
func processesMentioning(home, text string) (found []int) {
	all, _ := process.Processes()
	for _, p := range all {
		if command, _ := p.Cmdline(); strings.Contains(command, text) {
			if environment, _ := p.Environ(); slices.Contains(environment, "HOME="+home) {
				found = append(found, int(p.Pid))
			}
		}
	}
	return found
}

func awaitAllEnded(a *harness.Andon, pids []int) {
	a.Await("the session's processes to end", func() bool { return !slices.ContainsFunc(pids, harness.IsAlive) })
}

// useDataFolder makes every later command use another data folder.
func useDataFolder(a *harness.Andon, dir string) {
	a.Data = dir
	a.Env = append(a.Env, "ANDON_DATA="+dir)
}

// followLinkHint runs the ln command that Andon suggests when it refuses a data folder that has moved.
func followLinkHint(t *testing.T, a *harness.Andon, refusal harness.Result) {
	t.Helper()
	command := regexp.MustCompile("`(.* ln -s .*)`").FindStringSubmatch(refusal.Stderr)
	require.NotNil(t, command, refusal.Stderr)
	require.NoError(t, a.Program("sh", "-c", command[1]).Run())
}

func TestAMovedDataFolderIsRefusedAndItsHintKeepsTheAgentAndItsWork(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	old := a.Data
	a.WriteFile(s.Path("work.txt"), "work\n")
	agent := processesMentioning(a.Home, "puppet")
	a.Interrupt()
	require.NoError(t, os.Rename(old, a.Path("it's moved")))
	useDataFolder(a, a.Path("it's moved"))

	refusal := a.Run("resume", "--lost")

	require.NotZero(t, refusal.Code, refusal.Stdout)
	assert.Contains(t, refusal.Stderr, "was at "+old)
	assert.NoDirExists(t, old)

	followLinkHint(t, a, refusal)
	a.Restart()
	s.Type("still here")
	s.AwaitTyped("still here")
	assert.Equal(t, agent, processesMentioning(a.Home, "puppet"))

	later := a.Puppet()
	a.WriteFile(later.Path("later.txt"), "later\n")
	for _, each := range []*harness.Session{s, later} {
		each.Stop()
		a.MustRun("resume", each.ID)
		a.MustRun("land", each.ID)
		each.Stop()
		a.MustRun("rm", each.ID)
	}
	assert.Equal(t, "README.md\nlater.txt\nwork.txt", a.Git(a.Repo, "ls-files"))
	assert.Len(t, strings.Split(a.Git(a.Repo, "worktree", "list"), "\n"), 1)
	awaitAllEnded(a, agent)
}

func TestACopyOfADataFolderStartsNoSecondAgent(t *testing.T) {
	a := harness.Start(t)
	a.Puppet()
	a.Interrupt()
	require.NoError(t, a.Program("cp", "-R", a.Data, a.Path("copy")).Run())
	require.NoError(t, os.RemoveAll(a.Path("copy/location")), "as in a folder of an earlier release")

	refusal := a.Run("resume", "--lost", "--data", a.Path("copy"))

	assert.NotZero(t, refusal.Code)
	assert.Contains(t, refusal.Stderr, "another folder is there now")
	assert.Len(t, processesMentioning(a.Home, "puppet"), 1)

	followLinkHint(t, a, refusal)
	a.MustRun("resume", "--lost", "--data", a.Path("copy"))
	assert.Len(t, processesMentioning(a.Home, "puppet"), 1)
}

func TestADataFolderWithNoSessionsCanBeMoved(t *testing.T) {
	a := harness.Start(t)
	a.MustRun("rm", harness.RunSession(t, a, harness.Script("true")).ID)
	a.Interrupt()
	require.NoError(t, os.Rename(a.Data, a.Path("moved")))
	useDataFolder(a, a.Path("moved"))

	a.Restart()

	assert.Contains(t, a.Puppet().Path(""), a.Path("moved"))
}

// deleteFolder deletes a folder. It retries if a running process writes to the folder meanwhile.
func deleteFolder(a *harness.Andon, dir string) {
	a.Await("the folder to be deleted", func() bool { return os.RemoveAll(dir) == nil })
}

func TestACoreWhoseDataFolderIsDeletedStopsItsSessionsAndSaysSo(t *testing.T) {
	a := harness.Start(t)
	pids := harness.ProcessesOf(t, a.Puppet())
	defer func() { harness.AssertAllEnded(t, pids) }() // This also kills them if the test ends early.

	deleteFolder(a, a.Data)

	exit := a.Core().Wait()
	assert.NotZero(t, exit.Code)
	assert.Contains(t, exit.Stderr, "was deleted or moved, so its sessions have been stopped")
	harness.AssertAllEnded(t, pids)
	a.Restart()
	assert.Empty(t, harness.Must(a.Client.Sessions(a.Context()))(t))
}

func TestADataFolderThatIsMovedUnderItsCoreResumesByItsHints(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	work := s.Path("work.txt")
	pids := harness.ProcessesOf(t, s)
	a.WriteFile(work, "work\n")

	require.NoError(t, os.Rename(a.Data, a.Path("moved")))

	assert.Contains(t, a.Core().Wait().Stderr, "pass its new path as --data")
	harness.AssertAllEnded(t, pids)
	followLinkHint(t, a, a.Run("serve", "--data", a.Path("moved")))
	a.MustRun("resume", "--lost", "--data", a.Path("moved"))
	assert.Len(t, processesMentioning(a.Home, "puppet"), 1)
	assert.FileExists(t, work)
}

func TestAWorkerWhoseDataFolderIsDeletedStopsItsSessionsAndSaysSo(t *testing.T) {
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	worker := a.StartWorker("far")
	pids := harness.ProcessTree(t, harness.ParsePID(t, worker.Tmux(a.Puppet()).Format("#{pid}")))
	defer func() { harness.AssertAllEnded(t, pids) }()

	deleteFolder(a, worker.Data)

	assert.Contains(t, worker.Process().Wait().Stderr, "was deleted or moved")
}

func TestTheNextCoreStopsTheSessionsOfADeletedDataFolder(t *testing.T) {
	a := harness.Start(t)
	pids := harness.ProcessesOf(t, a.Puppet())
	a.Interrupt()
	deleteFolder(a, a.Data)

	a.Restart()

	harness.AssertAllEnded(t, pids)
}

func TestSessionsGoOnAndCanBeStoppedAfterTheirSocketsAreDeleted(t *testing.T) {
	a := harness.Start(t)
	s := a.Puppet()
	pids := harness.ProcessesOf(t, s)
	defer func() { harness.AssertAllEnded(t, pids) }()

	deleteFolder(a, filepath.Join(a.Data, "run"))
	a.Core().AwaitOutput("sockets were deleted, and have been put back")
	s.Type("one")
	s.AwaitTyped("one")

	a.Interrupt()
	deleteFolder(a, filepath.Join(a.Data, "run"))
	a.Restart()
	s.Type(" two")
	s.AwaitTyped("one two")

	deleteFolder(a, filepath.Join(a.Data, "run"))
	assert.Equal(t, api.Stopped, s.Stop().EndReason)
}

func TestCommandsFindTheCoreAfterCoreJSONIsDeleted(t *testing.T) {
	a := harness.Start(t)

	require.NoError(t, os.Remove(filepath.Join(a.Data, api.CoreFileName)))

	a.Await("the core to be found", func() bool { return a.Run("ls").Code == 0 })
}
