package bd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o700))
}

// scripted returns a database whose bd is a shell script. cases is the body of a case statement on its first argument.
func scripted(t *testing.T, cases string) *Database {
	t.Helper()
	repo := t.TempDir()
	writeFile(t, repo+"/.beads/embeddeddolt/t/.dolt/noms/manifest", "1")
	writeFile(t, repo+"/bin/bd", "#!/bin/sh\necho $1 >> calls\ncase $1 in\n"+cases+"\nesac\n")
	t.Setenv("PATH", repo+"/bin:"+os.Getenv("PATH"))
	return new(Databases).At(repo + "/.beads")
}

func callsOf(t *testing.T, db *Database) []string {
	t.Helper()
	calls, err := os.ReadFile(db.Dir + "/../calls")
	require.NoError(t, err)
	return strings.Fields(string(calls))
}

func backlogOf(t *testing.T, db *Database) []api.Bead {
	t.Helper()
	beads, err := db.Backlog(t.Context())
	require.NoError(t, err)
	return beads
}

func TestOddBeadsAreRead(t *testing.T) {
	db := scripted(t, `ready) echo null;; list) echo '[
		{"id": "a", "status": "hooked", "issue_type": "convoy", "metadata": "{}", "pinned": 0, "comments": [{"id": 7}], "dependencies": [
			{"depends_on_id": "gone", "type": "blocks", "metadata": "{}"}, {"depends_on_id": "b", "type": "parent-child"},
			{"depends_on_id": "c", "type": "discovered-from"}]},
		{"id": "b", "status": "open", "dependencies": [{"depends_on_id": "a", "type": "parent-child"}]}]';;`)
	assert.Equal(t, api.Bead{ID: "a", Status: "hooked", Type: "convoy", BlockedBy: []string{"gone"}}, backlogOf(t, db)[0])
}

func TestABeadThatIsBlockedOrTakenBetweenTwoCallsIsNotReady(t *testing.T) {
	db := scripted(t, `*) if [ ! -e asked ]; then
		touch asked; echo '[{"id": "a", "status": "open"}, {"id": "b", "status": "open"}, {"id": "c", "status": "open"}]'
	else
		echo '[{"id": "a", "status": "open"}, {"id": "c", "status": "in_progress"},
			{"id": "b", "status": "open", "dependencies": [{"depends_on_id": "a", "type": "blocks"}]}]'
	fi;;`)
	ready := map[string]bool{}
	for _, bead := range backlogOf(t, db) {
		ready[bead.ID] = bead.Ready
	}
	assert.Equal(t, map[string]bool{"a": true, "b": false, "c": false}, ready)
}

func TestTheBacklogIsReadAgainOnlyAfterAChange(t *testing.T) {
	db := scripted(t, `*) echo '[]';;`)
	backlogOf(t, db)
	backlogOf(t, db)
	require.NoError(t, db.Claim(t.Context(), "a", "me"))
	backlogOf(t, db)
	writeFile(t, db.Dir+"/embeddeddolt/t/.dolt/noms/manifest", "2")
	backlogOf(t, db)
	backlogOf(t, db)
	assert.Equal(t, []string{"ready", "list", "update", "ready", "list", "ready", "list"}, callsOf(t, db))
}

func TestTheBacklogIsReadAgainWhenADeferredBeadBecomesReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := scripted(t, fmt.Sprintf(`*) echo '[{"id": "a", "defer_until": %q}]';;`, time.Now().Add(time.Hour).Format(time.RFC3339)))
		for _, want := range []int{2, 2, 4, 4} {
			backlogOf(t, db)
			assert.Len(t, callsOf(t, db), want)
			time.Sleep(40 * time.Minute)
		}
	})
}

func TestAReaderNeverGetsAResultFromBeforeItsWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m cache[string]
		state, finish := "old", make(chan struct{})
		get := func() string {
			got, _ := m.get(t.Context(), func() string { return state }, func(context.Context) (string, error) {
				seen := state
				<-finish
				return seen, nil
			})
			return got
		}
		go get()
		synctest.Wait()
		state = "new"
		go func() {
			synctest.Wait()
			close(finish)
		}()
		assert.Equal(t, "new", get())
	})
}

func TestWritesGoAheadOfRefreshes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			q     queue
			order []string
			calls sync.WaitGroup
		)
		cancelled, cancel := context.WithCancel(t.Context())
		require.NoError(t, q.acquire(t.Context(), canWait))
		for _, call := range []struct {
			name     string
			ctx      context.Context
			priority priority
		}{{"list", t.Context(), canWait}, {"given up", cancelled, urgent}, {"claim", t.Context(), urgent}, {"close", t.Context(), urgent}} {
			calls.Go(func() {
				if q.acquire(call.ctx, call.priority) == nil {
					order = append(order, call.name)
					q.release(nil)
				}
			})
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		q.release(nil)
		calls.Wait()
		assert.Equal(t, []string{"claim", "close", "list"}, order)
	})
}

func TestABusyDatabaseFailsAllWaitingCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q queue
		require.NoError(t, q.acquire(t.Context(), urgent))
		go func() {
			synctest.Wait()
			q.release(assert.AnError)
		}()
		require.ErrorIs(t, q.acquire(t.Context(), canWait), assert.AnError)
		require.NoError(t, q.acquire(t.Context(), canWait))
	})
}

func TestEachFailureOfBDNamesItsCauseAndANextStep(t *testing.T) {
	for script, want := range map[string]string{
		`exec sleep 600`: "bd ready gave no answer",
		`echo 'the database is locked' >&2; exit 1`: "is locked",
		`echo '{"error": "bad schema"}'; exit 1`:    "bad schema",
		`echo Welcome`:                              "can't read the answer of bd ready",
		``:                                          "bd is not installed",
	} {
		t.Run(want, func(t *testing.T) {
			db := scripted(t, "*) "+script+";;")
			db.lockTimeout = time.Millisecond
			if script == "" {
				t.Setenv("PATH", t.TempDir())
			} else if strings.Contains(script, "sleep") {
				db.callTimeout = 50 * time.Millisecond
			}
			_, err := db.Backlog(t.Context())
			require.ErrorContains(t, err, want)
			assert.NotEmpty(t, api.AsProblem(err).Hint)
		})
	}
}

func TestAnOlderBDIsNamedAsTheCause(t *testing.T) {
	_, err := scripted(t, `*) echo 'Error: unknown flag: --brief' >&2; exit 1;;`).Backlog(t.Context())
	assert.Equal(t, versionHint, api.AsProblem(err).Hint)
}

func TestALockedDatabaseIsTriedAgain(t *testing.T) {
	db := scripted(t, `update) [ -e tried ] || { touch tried; echo 'workspace gate busy' >&2; exit 1; };;`)
	db.lockTimeout = 10 * time.Second
	require.NoError(t, db.Claim(t.Context(), "a", "me"))
	assert.Equal(t, []string{"update", "update"}, callsOf(t, db))
}

func TestALeaseIsDroppedOnlyWhenTheActorNoLongerHasTheBead(t *testing.T) {
	for shown, want := range map[string]bool{
		`"status": "in_progress", "assignee": "me"`:  true,
		`"status": "blocked", "assignee": "me"`:      true,
		`"status": "in_progress", "assignee": "ann"`: false,
		`"status": "closed", "assignee": "me"`:       false,
	} {
		db := scripted(t, `heartbeat) exit 1;; show) echo '[{"id": "a", `+shown+`}]';;`)
		held, _ := db.Renew(t.Context(), "a", "me")
		assert.Equal(t, want, held, shown)
	}
}

func TestARedirectIsFollowed(t *testing.T) {
	root := t.TempDir()
	writeFile(t, root+"/repo/.beads/redirect", "# shared\n../town/.beads\n")
	writeFile(t, root+"/town/.beads/metadata.json", "{}")
	db, err := new(Databases).Find(root+"/linked", root+"/repo")
	require.NoError(t, err)
	assert.Equal(t, root+"/town/.beads", db.Dir)
}

func TestABriefIsBoundedAndKeepsItsEnd(t *testing.T) {
	huge := strings.Repeat("€", 1<<20)
	bead := Bead{Assignment: api.Assignment{ID: "a", Title: huge}, Description: huge, Design: huge, Acceptance: "It works.", Notes: huge}
	brief := bead.Brief("Mind the tests.")
	assert.Less(t, len(brief), 5*maxSection)
	assert.True(t, utf8.ValidString(brief))
	assert.Regexp(t, "(?s)`bd show a` has the rest.*It works.*Mind the tests.$", brief)
}

func FuzzABriefIsBoundedTextWithoutControlCharacters(f *testing.F) {
	f.Add("a\x1b[201~\r\u009b項\xff", uint16(4000))
	f.Fuzz(func(t *testing.T, text string, times uint16) {
		brief := Bead{Notes: strings.Repeat(text[:min(len(text), 20)], int(times)) + text}.Brief("the note")
		assert.True(t, utf8.ValidString(brief) && strings.HasSuffix(brief, "the note"))
		assert.Less(t, len(brief), maxSection+500)
		assert.False(t, strings.ContainsFunc(brief, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }))
	})
}
