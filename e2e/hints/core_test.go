package hints

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// startFaultyProxy starts a reverse proxy, and returns its URL. It applies fault to each request until it is repaired.
func startFaultyProxy(t *testing.T, a *harness.Andon, fault func(*httputil.ProxyRequest)) (address string, repair func()) {
	t.Helper()
	core := harness.Must(url.Parse(a.URL))(t)
	var repaired atomic.Bool
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(core)
		if !repaired.Load() {
			fault(r)
		}
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL, func() { repaired.Store(true) }
}

func TestACommandSucceedsOnceItsURLAndProxyLeadToACore(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	s := a.Create(api.NewSession{})
	website := httptest.NewServer(http.NotFoundHandler())
	defer website.Close()
	proxy, repair := startFaultyProxy(t, a, func(r *httputil.ProxyRequest) { r.Out.URL.Host = website.Listener.Addr().String() })
	listAt := func(address string) harness.Result {
		return harness.SpawnLine(a, "andon ls -q", "ANDON_URL="+address, "ANDON_TOKEN="+a.Token).Wait()
	}

	for _, address := range []string{website.URL, proxy} {
		assert.Contains(t, listAt(address).Stdout, "check that it is an Andon core, and any proxy in front of it")
	}
	repair()

	assert.Equal(t, harness.Result{Stdout: s.ID + "\n"}, listAt(proxy))
}

func TestAWorkerRunsSessionsOnceItsProxyPassesWebSockets(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	proxy, repair := startFaultyProxy(t, a, func(r *httputil.ProxyRequest) { r.Out.Header.Del("Upgrade") })
	w := a.InstallWorker("box")
	w.Cores = []string{proxy}

	harness.AssertFails(t, w.Spawn().Wait(), 1, "let the proxy in front of the core pass WebSockets")
	repair()
	w.Restart()

	assert.Contains(t, harness.RunSession(t, a, harness.Script("echo through")).Output(), "through")
}

func TestBothWorkersRunOnceTheCopyHasADataFolderOfItsOwn(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	original := a.StartWorker("original")
	copied := a.InstallWorker("copy")
	original.Kill()
	require.Zero(t, a.Spawn(a.Program("cp", "-R", original.Data, copied.Data)).Wait().Code)
	original.Restart()
	s := harness.StartSession(a, harness.Script("exec cat"))
	a.WriteFile(s.Path("work.txt"), "work\n")
	original.Pause()
	copied.Restart()
	original.Resume()

	harness.AssertFails(t, original.Process().Wait(), 1, "end the one that uses the copy, give it an empty --data, start both again, and resume any lost session")
	s.AwaitStatus(api.Ended)
	copied.Kill()
	copied.Data = a.Path("empty")
	copied.Restart()
	original.Restart()
	a.MustRun("resume", s.ID)

	assert.NotEqual(t, original.ID, copied.ID)
	original.AwaitOnline(true)
	copied.AwaitOnline(true)
	assert.Equal(t, "work", a.MustRun("exec", s.ID, "cat work.txt"))
	s.Type("resumed\n")
	s.AwaitOutput("resumed")
}

func TestACoreStartsOnceItsRevokedOperatorTokenIsReplacedAsItsHintSays(t *testing.T) {
	const variable = "ANDON_OPERATOR_TOKEN="
	revoked := strings.Repeat("a", 48)
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"), harness.WithEnv(variable+revoked))
	s := a.Create(api.NewSession{})
	a.Env = append(a.Env, variable+strings.Repeat("b", 48))
	a.Restart()
	a.Interrupt()

	refusal := harness.SpawnLine(a, "andon serve --no-worker", variable+revoked).Wait().Stdout
	require.Contains(t, refusal, "put a new one in ANDON_OPERATOR_TOKEN")
	token := harness.MustRunLine(t, a, harness.WithQuoted("{1}", refusal))
	a.Env = append(a.Env, variable+token)
	a.Restart()

	assert.Equal(t, s.ID, a.As(token).MustRun("ls", "-q"))
	harness.AssertFails(t, a.As(revoked).Run("ls"), 1, "refused the token")
}

func TestAnOperatorCanReplaceARevokedToken(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	ada := a.As(a.NewToken("ada", api.OperatorRole, "").Token)
	s := ada.Create(api.NewSession{})
	a.MustRun("token", "revoke", "ada")

	require.ErrorContains(t, harness.ErrorOf(ada.Client.Sessions(a.Context())), "ask an operator for another")
	ada = a.As(a.MustRun("token", "create", "ada", "--role", "operator"))

	assert.Equal(t, s.ID, ada.MustRun("ls", "-q"))
}

func TestACallThatDidNotFitInItsBatchIsMadeOnceInAnother(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	large := a.Create(api.NewSession{Prompt: strings.Repeat("x", api.MaxText)})
	s := a.Create(api.NewSession{})
	reads := slices.Repeat([]string{harness.RPCCall(1, "getSnapshot", `{"id": "`+large.ID+`"}`)}, 17)
	call := harness.RPCCall(2, "sendMessage", `{"id": "`+s.ID+`", "text": "once"}`)

	replies := harness.Decode[[]harness.RPCReply](t, harness.PostRPC(a, "first", "["+strings.Join(append(reads, call), ",")+"]").Body)
	require.Equal(t, "send it in another batch", replies[len(reads)].Error.Data.Hint)
	replies = harness.Decode[[]harness.RPCReply](t, harness.PostRPC(a, "second", "["+call+"]").Body)

	assert.Zero(t, replies[0].Error)
	assert.Equal(t, []string{"once"}, s.MessageTexts())
}

func TestAnAmbiguousIDIsReplacedByOneThatItsHintLists(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	var prefix string
	for seen := map[string]bool{}; !seen[prefix]; {
		seen[prefix] = true
		prefix = a.Create(api.NewSession{}).ID[:1]
	}

	refusal := a.Run("show", prefix).Stderr
	_, listed, found := strings.Cut(strings.TrimSpace(refusal), "use more of one: ")
	require.True(t, found, refusal)

	ids := strings.Split(listed, ", ")
	require.Len(t, ids, 2)
	for _, id := range ids {
		assert.Contains(t, a.MustRun("show", id[:len(id)-1]), id)
	}
}

func TestACorrectionToASentCommentReachesTheAgentAsANewComment(t *testing.T) {
	s := chat.StartMimic(t, api.NewSession{Agent: "mimic"})
	a := s.Andon
	s.AwaitRunning()
	sent := harness.Must(a.Client.AddComment(a.Context(), s.ID, api.NewComment{Path: "a.go", Line: 3, Text: "Call it x."}))(t)
	harness.Must(a.Client.SendReview(a.Context(), s.ID, api.Review{}))(t)
	correction := api.NewComment{Path: "a.go", Line: 3, Text: "Call it y."}

	require.ErrorContains(t, harness.ErrorOf(a.Client.EditComment(a.Context(), s.ID, sent.ID, correction)), "add another")
	harness.Must(a.Client.AddComment(a.Context(), s.ID, correction))(t)
	harness.Must(a.Client.SendReview(a.Context(), s.ID, api.Review{}))(t)

	const review = "Please address this review of your work.\n\na.go:3\n"
	s.AwaitMimicLog(review+"Call it x.", review+"Call it y.")
}

func TestEveryInputModeThatTheHintListsReachesTheProgram(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	s := a.Puppet()
	keys := map[string]string{"literal": "a", "keys": "Space", "signal": "SIGWINCH", "paste": "b", "mistyped": "c"}
	socket, _ := harness.DialKeyboard(t, a, s, a.Token, a.URL)
	send := func(mode string) *api.Problem {
		var answer api.KeystrokeAnswer
		require.NoError(t, socket.Write(a.Context(), websocket.MessageText, []byte("nonce-"+mode+" "+mode+" "+keys[mode])))
		require.NoError(t, wsjson.Read(a.Context(), socket, &answer))
		return answer.Problem
	}

	refusal := send("mistyped")
	require.NotNil(t, refusal)
	for _, mode := range regexp.MustCompile(`, | or `).Split(strings.TrimPrefix(refusal.Hint, "use "), -1) {
		assert.Nil(t, send(mode), mode)
	}

	s.AwaitTyped("a b")
}

func TestALaterRecordingIsWholeOnceTheLimitIsRaised(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithConfig("recording_limit_mib = 1"))
	record := func() harness.Result {
		s := harness.RunSession(t, a, harness.Script(`echo first; seq -f '%0100.0f' 12000`))
		return a.Run("logs", s.ID, "--recording", "raw")
	}

	require.Contains(t, record().Stderr, "to keep more in later sessions, raise recording_limit_mib in the worker's config")
	a.WriteFile(a.Config, "recording_limit_mib = 4")

	whole := record()
	assert.Empty(t, whole.Stderr)
	assert.True(t, strings.HasPrefix(whole.Stdout, "first\r\n"), "the recording has its start")
}

func TestThePrintedLinkSignsInWhenNoBrowserOpens(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	a.Env = append(a.Env, "BROWSER="+a.Path("no-such-browser"))

	printed := a.Run()
	harness.AssertFails(t, printed, 0, "open the link yourself")
	link := harness.Must(url.Parse(regexp.MustCompile(`http://\S+`).FindString(printed.Stdout)))(t)

	assert.Equal(t, a.URL, "http://"+link.Host)
	assert.Equal(t, http.StatusOK, sendLine(a, "GET "+link.RequestURI(), withHeader("Accept", "text/html"), withHeader("Authorization", "")).Status)
	a.As(harness.Must(a.Client.SignIn(a.Context(), strings.TrimPrefix(link.Fragment, "code=")))(t)).MustRun("ls")
}

// startStuckCore runs andon, and returns once the core that it starts is stuck reading the config.
// A named pipe stands in for a file on a network disk that does not answer.
func startStuckCore(t *testing.T, a *harness.Andon) *harness.Process {
	t.Helper()
	require.NoError(t, os.Remove(a.Config))
	require.NoError(t, syscall.Mkfifo(a.Config, 0o600))
	command := a.Spawn(a.Command())
	var pipe *os.File
	a.Await("the core to open its config", func() bool {
		pipe, _ = os.OpenFile(a.Config, os.O_WRONLY|syscall.O_NONBLOCK, 0) // It fails until there is a reader.
		return pipe != nil
	})
	t.Cleanup(func() { pipe.Close() })
	require.NoError(t, os.Remove(a.Config))
	a.WriteFile(a.Config, "")
	return command
}

func hintedLog(t *testing.T, hint string) string {
	t.Helper()
	match := regexp.MustCompile(`see (\S+\.log)`).FindStringSubmatch(hint)
	require.NotNil(t, match, hint)
	return match[1]
}

func TestTheLogThatTheHintNamesSaysWhyACoreCrashedAsItStarted(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker)
	command := startStuckCore(t, a)

	harness.MustRunLine(t, a, `kill -QUIT $(pgrep -P $PARENT)`, "PARENT="+strconv.Itoa(command.PID()))
	refusal := command.Wait()

	harness.AssertFails(t, refusal, 1, "the core ended as it started")
	assert.Contains(t, a.ReadFile(hintedLog(t, refusal.Stderr)), "SIGQUIT")
}
