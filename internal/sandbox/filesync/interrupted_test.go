package filesync

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type meteredConn struct {
	net.Conn
	passed int
}

func (c *meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.passed += n
	return n, err
}

func (c *meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.passed += n
	return n, err
}

// breakingConn breaks halfway through one of Serve's writes.
type breakingConn struct {
	net.Conn
	writes  int
	atBreak func()
}

func (c *breakingConn) Write(p []byte) (int, error) {
	c.writes--
	if c.writes >= 0 {
		return c.Conn.Write(p)
	}
	c.atBreak()
	_, _ = c.Conn.Write(p[:len(p)/2])
	return 0, io.ErrClosedPipe
}

// kill interrupts a Sync at one of the sandbox's answers, and undoes what the Sync saved after that, as kill -9
// would. It reports whether the Sync got that far.
func (f *fixture) kill(answer int) (killed bool) {
	f.Helper()
	err := f.syncWith(DepthLast, func(conn net.Conn) {
		_ = Serve(&breakingConn{Conn: conn, writes: answer, atBreak: func() {
			killed = true
			assert.NoError(f, os.CopyFS(f.state+".killed", os.DirFS(f.state)))
		}}, f.work, f.home, func() {})
	})
	require.Equal(f, killed, err != nil, err)
	if killed {
		require.NoError(f, os.RemoveAll(f.state))
		require.NoError(f, os.Rename(f.state+".killed", f.state))
	}
	return killed
}

func TestASyncKilledAtAnyPointCanBeRepeated(t *testing.T) {
	f := newSession(t, "")
	for answer, killed := 0, true; killed; answer++ {
		f.inside("git commit -qam next --allow-empty; echo more >>a.txt; seq 50000 >passing")
		f.outside("echo more >>src/b.txt")
		want := f.inside("git rev-parse HEAD; cat a.txt") + "\n" + f.outside("cat src/b.txt")
		killed = f.kill(answer)

		f.inside("rm passing") // it must not come back as a file of the worker's
		f.sync(DepthLast)
		f.requireSame()
		assert.Equal(t, want, f.outside("git rev-parse HEAD; cat a.txt src/b.txt; git ls-files --others"), "at answer %d", answer)
	}
	assert.Empty(t, f.kept())
}

func TestAFirstSyncKilledAtAnyPointCanBeRepeated(t *testing.T) {
	f := newSession(t, "echo KEY=1 >.env")
	f.outside("echo staged >>a.txt; git add a.txt; echo new >new")
	const state = "git status --short --branch; git fsck --no-dangling; cat .env"
	want := f.outside(state)
	for answer, killed := 0, true; killed; answer++ {
		f.newSandbox()
		killed = f.kill(answer)
		f.sync(DepthWork)
		assert.Equal(t, want, f.inside(state), "at answer %d", answer)
	}
	assert.Equal(t, want, f.outside(state))
}

func TestASandboxThatComesUpEmptyIsFilledAgain(t *testing.T) {
	for name, loss := range map[string]string{
		"wiped":       "rm -rf ../work ../home",
		"truncated":   "find . ../home -type f -exec sh -c ': >\"$0\"' {} \\;",
		"without git": "rm -rf .git",
	} {
		t.Run(name, func(t *testing.T) {
			f := newSession(t, "echo KEY=1 >.env")
			f.inside("git commit -q --allow-empty -m one; echo work >new; git add new; echo history >../home/history")
			f.sync(DepthTurn)
			files, state := f.contents(f.plan.Dir), f.outside("git log; git status")

			f.inside(loss)
			f.sync(DepthLast)
			assert.Equal(t, files, f.contents(f.plan.Dir))
			assert.Equal(t, state, f.outside("git log; git status"))
			assert.Equal(t, "history\nhistory", f.inside("cat ../home/history $TOP/agent/history"))
			f.requireSame()
			f.requireSameGit()
		})
	}
}

func TestAWorktreeThatIsGoneDeletesNothingInside(t *testing.T) {
	f := newSession(t, "")
	want := f.contents(f.work)
	f.outside("rm -rf * .git .gitignore")
	assert.ErrorContains(t, f.try(DepthWork), "not the worktree")
	assert.Equal(t, want, f.contents(f.work))
}

func TestASilentSandboxHoldsASyncNoLongerThanItsContext(t *testing.T) {
	f := newFolder(t)
	ctx, cancel := context.WithCancel(t.Context())
	ours, theirs := net.Pipe()
	go func() {
		_, _ = theirs.Read(make([]byte, 1))
		cancel()
	}()
	err := f.plan.Sync(ctx, f.state, func(context.Context) (io.ReadWriteCloser, error) { return ours, nil }, DepthWork)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestACutNeverLosesARenamedFile(t *testing.T) {
	f := newFolder(t)
	f.outside("seq 50000 >0")
	f.sync(DepthLast)
	for answer, killed := 0, true; killed; answer++ {
		f.inside("mv * $(($(ls) + 1))")
		killed = f.kill(answer)
		assert.Equal(t, "50000", f.outside("cat * | tail -1"), "at answer %d", answer)
		f.sync(DepthLast)
	}
}

func TestTheLastWorkComesOutOfADamagedClone(t *testing.T) {
	for name, damage := range map[string]string{
		"a corrupt index": "echo garbage >.git/index",
		"a split index":   "git update-index --split-index",
		"a stale lock":    "touch .git/refs/heads/main.lock",
	} {
		t.Run(name, func(t *testing.T) {
			f := newSession(t, "")
			f.user("git commit -q --allow-empty -m user")
			f.inside("git commit -q --allow-empty -m agent; echo work >new; " + damage)
			f.sync(DepthLast)
			assert.Equal(t, "agent\nwork", f.outside("git log -1 --format=%s; cat new"))
		})
	}
}

func TestABranchThatOneSideLosesComesBack(t *testing.T) {
	f := newSession(t, "")
	f.inside("git commit -q --allow-empty -m agent")
	f.sync(DepthWork)
	for _, side := range []func(string) string{f.inside, f.outside} {
		side("git update-ref -d refs/heads/andon/s1")
		f.sync(DepthWork)
		assert.Equal(t, "agent", side("git log -1 --format=%s"))
		f.requireSameGit()
	}
}

func TestASandboxThatLosesItsLastWritesUndoesNothingThatWasCopied(t *testing.T) {
	f := newFolder(t)
	f.outside("echo old >theirs; echo old >ours")
	f.sync(DepthWork)
	disk := f.work + ".disk"
	flush := func() { assert.NoError(t, errors.Join(os.RemoveAll(disk), os.CopyFS(disk, os.DirFS(f.work)))) }
	flush()

	f.inside("echo newer >theirs")
	f.outside("echo newer >ours")
	require.NoError(t, f.syncWith(DepthWork, func(conn net.Conn) { _ = Serve(conn, f.work, f.home, flush) }))
	f.work = disk
	f.sync(DepthLast)
	assert.Equal(t, "newer\nnewer", f.outside("cat ours theirs"))
}

func TestAWorkerThatLosesItsLastWritesGetsThemFromTheSandboxAgain(t *testing.T) {
	f := newFolder(t)
	f.sync(DepthWork)
	f.inside("echo work | tee emptied lost cleared")
	f.sync(DepthWork)
	f.outside(": >cleared")
	f.sync(DepthWork)

	f.outside(": >emptied; rm lost")
	file, before := filepath.Join(f.state, "ledger"), newLedger()
	require.NoError(t, load(file, before))
	before.Boot = "an earlier one"
	require.NoError(t, store(file, before))
	f.sync(DepthWork)
	assert.Equal(t, "work\nwork", f.outside("cat emptied lost cleared"))

	f.outside("rm lost")
	f.sync(DepthLast)
	assert.NoFileExists(t, filepath.Join(f.work, "lost"), "what is deleted after that is meant")
}
