package storage

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
	"github.com/andon/andon/e2e/harness/storefile"
)

// storedFolder is the answers.json of an archive in testdata: what the old release reported about its data.
type storedFolder struct {
	Sessions, Tokens map[string]string
	Cursor           string
	Answers          map[string]any
}

// unpack returns an installation that uses a copy of the data folder in an archive.
func unpack(t *testing.T, archive string) (*harness.Andon, storedFolder) {
	t.Helper()
	const storedRoot = "/tmp/andon-fixture-0000000000000000"
	root := filepath.Join(harness.Must(filepath.EvalSymlinks("/tmp"))(t), "andon"+rand.Text())[:len(storedRoot)]
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(root)) })
	a := harness.Install(t, harness.WithACPStandIn())
	require.NoError(t, os.Mkdir(root, 0o700))
	require.NoError(t, a.Program("tar", "-xzof", harness.Must(filepath.Abs(archive))(t), "-C", root).Run())
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if text := a.ReadFile(path); strings.Contains(text, storedRoot) {
				a.WriteFile(path, strings.ReplaceAll(text, storedRoot, root))
			}
		}
		return err
	}))
	a.Data = filepath.Join(root, "data")
	a.Repo = filepath.Join(root, "shop")
	a.Env = append(a.Env, "ANDON_DATA="+a.Data)
	return a, harness.Decode[storedFolder](t, a.ReadFile(filepath.Join(root, "answers.json")))
}

// assertKept checks that two JSON values are equal, except that an object may have new fields.
func assertKept(t *testing.T, then, now any, where string) {
	t.Helper()
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			assertKept(t, value, fields[name], where+"."+name)
		}
	case []any:
		if items, _ := now.([]any); assert.Len(t, items, len(then), where) {
			for i, item := range items {
				assertKept(t, then[i], item, fmt.Sprintf("%s[%d]", where, i))
			}
		}
	default:
		assert.Equal(t, then, now, where)
	}
}

func (f storedFolder) assertSameAnswers(t *testing.T, a *harness.Andon) {
	t.Helper()
	require.NotEmpty(t, f.Answers)
	for path, then := range f.Answers {
		response := a.Do(a.Request(http.MethodGet, "/api"+path, ""))
		require.Equal(t, http.StatusOK, response.Status, "%s: %s", path, response.Body)
		var now any = response.Body
		if _, isText := then.(string); !isText {
			now = harness.Decode[any](t, response.Body)
		}
		assertKept(t, then, now, path)
	}
}

func TestADataFolderOfAnEarlierReleaseOpensWhole(t *testing.T) {
	a, stored := unpack(t, "testdata/format-3.tar.gz")
	session := func(title string) *harness.Session { return a.Session(stored.Sessions[title]) }
	a.Restart()

	t.Log("the API answers as it did, also after a replay of the log")
	assert.Equal(t, api.Lost, session("Interrupted").AwaitStatus(api.Ended).EndReason)
	stored.assertSameAnswers(t, a)
	a.Interrupt()
	storefile.Exec(t, a, "UPDATE meta SET value = '0' WHERE key = 'projection_version'; DELETE FROM sessions")
	a.Restart()
	stored.assertSameAnswers(t, a)
	assert.Equal(t, api.EscalationWithdrawn, session("Interrupted").Snapshot().Escalations[0].State)
	since := harness.Must(a.Client.ReadEvents(a.Context(), api.EventQuery{Cursor: stored.Cursor, Types: []string{"session.ended"}}))(t)
	assert.Len(t, since.Events, 1)
	assert.Equal(t, "unsaved", a.Git(a.Repo, "show", "refs/andon/trash/"+stored.Sessions["Removed"]+":unsaved.txt"))

	t.Log("its tokens have the same access as before")
	assert.Equal(t, stored.Tokens["administrator"], a.Token)
	for name, sessions := range map[string]int{"ci": 11, "wall": 11, "browser": 11, "other": 1} {
		assert.Len(t, harness.Must(a.As(stored.Tokens[name]).Client.Sessions(a.Context()))(t), sessions, name)
	}
	harness.AssertRefused(t, harness.ErrorOf(a.As(stored.Tokens["revoked"]).Client.Sessions(a.Context())), http.StatusUnauthorized, "unauthorized")
	harness.AssertRefused(t, harness.ErrorOf(a.As(stored.Tokens["wall"]).Client.Resume(a.Context(), session("Chat").ID)), http.StatusForbidden, "forbidden")

	t.Log("a conversation goes on, under its rule")
	conversation := session("Chat")
	harness.Must(a.Client.Resume(a.Context(), conversation.ID))(t)
	harness.Must(a.Client.SendMessage(a.Context(), conversation.ID, chat.ACPAskToRun("make test")))(t)
	assert.NotEmpty(t, harness.AwaitPayload[api.ToolAllowed](conversation, 1).RuleID)

	t.Log("a rewind is undone, and the recording goes on, with the env")
	terminal := session("Terminal")
	assert.Contains(t, terminal.Watch().Text(), "got first")
	harness.Must(a.Client.Rewind(a.Context(), terminal.ID, terminal.Get().Rewound.Undo))(t)
	assert.Equal(t, "first\nsecond\n", a.ReadFile(terminal.Path("notes.txt")))
	harness.Must(a.Client.Resume(a.Context(), terminal.ID))(t)
	terminal.AwaitOutput("got first\r\n\x1b[32mmade-up")

	t.Log("an open alert is answered, and work lands")
	refused := session("Refused")
	harness.Must(a.Client.Respond(a.Context(), refused.Get().Waiting[0].ID, api.Response{Answer: api.Answer{Decision: api.Deny}}))(t)
	harness.QueueLanding(t, a, refused, api.NewLanding{})
	harness.RequireLanded(t, a, refused)
	assert.Equal(t, ".gitignore\nREADME.md\nbroken\nlanded.txt\nwon.txt", a.Git(a.Repo, "ls-files"))
	assert.Empty(t, harness.Must(a.Client.Remove(a.Context(), session("Landed").ID, api.RemoveOptions{IfMerged: true}))(t))

	t.Log("the queue is served")
	a.StartWorker("gpu", "--label", "gpu=yes")
	assert.Equal(t, api.Exited, session("Queued").AwaitStatus(api.Ended).EndReason)
}
