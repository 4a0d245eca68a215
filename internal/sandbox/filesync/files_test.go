package filesync

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

const everyKindOfChange = `
	echo more >>edited; rm deleted; mv renamed 'new name'; chmod +x script; rm -r tree
	rm -r was-folder; echo file >was-folder; rm was-file; mkdir was-file; echo x >was-file/x
	ln -sfn /etc/elsewhere link; mkdir -p empty 项目/deep; : >项目/deep/-dash; echo odd >"$(printf 'a"b\nc')"`

const filesToChange = `
	for name in edited deleted renamed script was-file; do echo $name >$name; done
	mkdir -p tree/a was-folder; echo x >tree/a/x; echo y >was-folder/y; ln -s edited link; echo key >secret; chmod 600 secret`

func TestEveryKindOfChangeGoesBothWays(t *testing.T) {
	for name, side := range map[string]func(*fixture, string) string{"out": (*fixture).inside, "in": (*fixture).outside} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.outside(filesToChange)
			f.sync(DepthWork)
			f.requireSame()

			side(f, everyKindOfChange)
			want := f.contents(side(f, "pwd"))
			f.sync(DepthWork)
			assert.Equal(t, want, f.contents(f.plan.Dir))
			assert.Equal(t, want, f.contents(f.work))
		})
	}
}

func TestHomeGoesInAtOnceAndComesOutAfterATurn(t *testing.T) {
	f := newFolder(t)
	f.sh(f.top, "mkdir agent; echo one >agent/history")
	f.sync(DepthWork)
	f.sh(f.home, "echo two >>history; ln -s /etc/passwd gate.ts")

	f.sync(DepthWork)
	assert.Equal(t, "one", f.sh(f.plan.Home, "cat *"))
	f.sync(DepthTurn)
	assert.Equal(t, "history\none\ntwo", f.sh(f.plan.Home, "ls; cat *"))

	f.newSandbox()
	f.sync(DepthWork)
	assert.Equal(t, "one\ntwo", f.sh(f.home, "cat history"))
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	f := newFolder(t)
	f.outside("echo 0 >n")
	f.sync(DepthWork)
	for _, date := range []string{"200001010000", "200001010000", "209901010000", "209901010000"} {
		want := f.inside("echo $(($(cat n) + 1)) >n; touch -t " + date + " n; cat n")
		f.sync(DepthWork)
		assert.Equal(t, want, f.outside("cat n"))
	}
}

func TestASettledFileIsReadAgainOnlyWhenItsStampChanges(t *testing.T) {
	f := newFolder(t)
	f.outside("echo 1 >n; touch -t 200001010000 n")
	scan := func(known sumCache) (entry, sumCache) {
		folder, err := openFolder(t.Context(), f.plan.Dir, "", known)
		require.NoError(t, err)
		defer folder.close()
		found, _, err := folder.scan(scope{})
		require.NoError(t, err)
		return found["n"], folder.nextSums
	}
	var known sumCache
	require.Eventually(t, func() bool { _, known = scan(nil); return len(known) == 1 }, time.Minute, 100*time.Millisecond)
	known["n"] = cachedSum{known["n"].Stamp, "remembered"}

	e, _ := scan(known)
	assert.Equal(t, "remembered", e.Sum)
	f.outside("echo 2 >n; touch -t 200001010000 n")
	e, _ = scan(known)
	assert.NotEqual(t, "remembered", e.Sum)
}

func TestOnlyWhatChangedIsSent(t *testing.T) {
	f := newFolder(t)
	f.outside("seq 1000 | xargs touch; seq 100000 >large")
	f.sync(DepthWork)
	f.inside("echo edit >7")

	var conn meteredConn
	require.NoError(t, f.syncWith(DepthWork, func(c net.Conn) {
		conn = meteredConn{Conn: c}
		_ = Serve(&conn, f.work, f.home, func() {})
	}))
	f.requireSame()
	assert.Less(t, conn.passed, 8000)
}

func TestIfBothSidesChangeAFileNeitherVersionIsLost(t *testing.T) {
	f := newFolder(t)
	f.outside("for name in edited gone-in gone-out; do echo first >$name; done; mkdir swapped; echo first >swapped/old")
	f.sync(DepthWork)
	f.outside("echo ours | tee edited added gone-in kind swapped/new; rm gone-out")
	f.inside("rm -r gone-in swapped; mkdir kind; echo theirs | tee edited added gone-out kind/file swapped")
	f.sync(DepthWork)

	f.requireSame()
	assert.Equal(t, `added.conflict:ours added:theirs edited.conflict:ours edited:theirs gone-in:ours gone-out:theirs `+
		`kind.conflict:ours kind/file:theirs swapped.conflict/new:ours swapped:theirs`,
		f.outside(`grep -r . * | sed 's/conflict-[a-z0-9]*/conflict/' | sort | xargs`))
}

func TestTwoSandboxesShareAFolder(t *testing.T) {
	session := newFolder(t)
	session.sync(DepthWork)
	job := *session
	job.newSandbox()
	job.sync(DepthWork)
	session.inside("echo session >a")
	job.inside("echo job >b")

	var both errgroup.Group
	both.Go(func() error { return session.try(DepthWork) })
	both.Go(func() error { return job.try(DepthWork) })
	require.NoError(t, both.Wait())
	session.sync(DepthWork)
	assert.Equal(t, "session\njob", session.inside("cat a b"))
}

func TestCachesInHomeStayInside(t *testing.T) {
	f := newFolder(t)
	f.sync(DepthWork)
	f.sh(f.home, "mkdir -p home/.npm home/go/pkg home/tagged home/.pi; cd home; touch .npm/x go/pkg/x tagged/CACHEDIR.TAG .pi/kept; echo '*' >.gitignore")
	f.sync(DepthLast)
	assert.Equal(t, "home/.gitignore\nhome/.pi/kept", f.sh(f.plan.Home, "find home -type f | sort"))
}
