package server

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/mcpclient"
	"github.com/andon/andon/internal/workerrpc"
)

const (
	memoryCap        = 384 << 20
	huge             = memoryCap + 64<<20 // bytes; a process that kept this many in memory would hit the cap
	maxWorkerMessage = 64 << 20
)

// limit describes one size limit, as a request. The text repeated is inserted many times at the § in the target or body.
type limit struct {
	target, body, repeated string
	maxRepeats             int // the largest number of repeats that is accepted
	code                   string
}

// noWorkerLabels keeps a session queued, so that it adds no events to the log.
const noWorkerLabels = `"labels": {"worker": "none"}`

const twoEntrants = `"prompt": "go", "entrants": [{"title": "a", ` + noWorkerLabels + `}, {"title": "b", ` + noWorkerLabels + `}]`

var limits = []limit{
	{"POST /sessions/{queued}/messages", `{"text": "§"}`, "x", api.MaxText, "too_large"},
	{"POST /sessions", `{` + noWorkerLabels + `, "prompt": "§"}`, "x", api.MaxText, "too_large"},
	{"POST /escalations/{question}/respond", `{"decision": "answer", "text": "§"}`, "x", api.MaxText, "too_large"},
	{"POST /sessions/{live}/input", `{"mode": "paste", "keys": "§"}`, "x", api.MaxText, "too_large"},
	{"POST /sessions/{live}/input", `{"mode": "keys", "keys": "§"}`, "a ", api.MaxKeys, "too_large"},
	{"PUT /sessions/{live}/files/big", `§`, ",", api.MaxBody, "too_large"},
	{"POST /sessions/{queued}/messages", `{"text":"a"§}`, " ", api.MaxBody - len(`{"text":"a"}`), "too_large"},
	{"POST /sessions", `{` + noWorkerLabels + `, "command": ["true"§]}`, `,""`, api.MaxValues - 4, "too_large"},
	{"POST /sessions", `{` + noWorkerLabels + `, "title": "§"}`, "é", api.MaxTitle, "title_too_long"},
	{"POST /sessions", `{` + noWorkerLabels + `, "model": "§", "agent": "unheard-of"}`, "x", 200, "bad_request"},
	{"POST /sessions", `{` + noWorkerLabels + `, "bead": "§"}`, "x", 200, "bad_request"},
	{"POST /sessions", `{` + noWorkerLabels + `, "image": "§"}`, "x", 500, "bad_request"},
	{"POST /sessions", `{` + noWorkerLabels + `, "repo": "file:///§"}`, "x", 2000 - len("file:///"), "bad_repo"},
	{"POST /sessions", `{"labels": {"worker": "§"}}`, "x", 200, "bad_label"},
	{"POST /sessions", `{` + noWorkerLabels + `, "cols": 1§}`, "0", 3, "bad_request"},
	{"POST /races", `{"entrants": [§{` + noWorkerLabels + `}], "prompt": "go"}`, `{` + noWorkerLabels + `},`, api.MaxEntrants - 1, "bad_race"},
	{"POST /races", `{` + twoEntrants + `, "title": "§"}`, "x", api.MaxTitle, "title_too_long"},
	{"POST /races", `{` + twoEntrants + `, "time_limit_seconds": 6048§}`, "0", 2, "bad_request"},
	{"PUT /dispatch", `{"max": 1§}`, "0", 2, "bad_request"},
	{"POST /sessions/{queued}/comments", `{"path": "a", "line": 1, "text": "§"}`, "x", 20_000, "bad_request"},
	{"POST /sessions/{queued}/comments", `{"path": "a", "line": 1, "text": "a", "excerpt": "§"}`, "x", 2000, "bad_request"},
	{"POST /sessions/{queued}/comments", `{"line": 1, "text": "a", "path": "§"}`, "x", 4096, "bad_request"},
	{"POST /sessions/{live}/land", `{"message": "§"}`, "x", 65_536, "bad_request"},
	{"POST /tokens", `{"role": "viewer", "name": "§"}`, "x", 63, "bad_name"},
	{"POST /tokens", `{"role": "viewer", "tenant": "§"}`, "x", 32, "bad_tenant"},
	{"GET /events?limit=1§", "", "0", 3, "bad_request"},
	{"GET /search?q=x&limit=1§", "", "0", 2, "bad_request"},
	{"GET /search?q=§", "", "x", 1000, "bad_request"},
	{"POST /rpc", `{"jsonrpc": "2.0", "id": 1, "method": "sendMessage", "params": {"id": "{queued}", "text": "§"}}`, "x", api.MaxText, "too_large"},
	{"POST /rpc", `[§` + listCall + `]`, listCall + ",", 99, "too_large"},
	{"POST /rpc", listCall + `§`, " ", api.MaxBody - len(listCall), "too_large"},
}

const listCall = `{"jsonrpc":"2.0","id":1,"method":"listEscalations","params":{"state":"open"}}`

// expand returns a reader of the template with a text repeated at its §, and the length of the result.
// It does not build the result in memory.
func expand(template, repeated string, times int) (io.Reader, int) {
	before, after, found := strings.Cut(template, "§")
	if !found {
		times = 0
	}
	const perBlock = 1 << 14
	parts := []io.Reader{strings.NewReader(before)}
	block := strings.Repeat(repeated, perBlock)
	for left := times; left > 0; left -= perBlock {
		parts = append(parts, strings.NewReader(block[:min(left, perBlock)*len(repeated)]))
	}
	return io.MultiReader(append(parts, strings.NewReader(after))...), len(before) + times*len(repeated) + len(after)
}

// outcome is the result of one request.
type outcome struct {
	status  int
	code    string // of the first problem in the response
	allRead bool   // whether the whole request could be written
}

var problemCode = regexp.MustCompile(`"code":"(\w+)"`)

func codeIn(answer []byte) string {
	if found := problemCode.FindSubmatch(answer); found != nil {
		return string(found[1])
	}
	return ""
}

// send sends the request with this number of repeats. Unlike net/http's client,
// it reads the response while it is still writing, and even if a write fails.
func (l limit) send(t *testing.T, a *harness.Andon, times int, chunked bool) outcome {
	t.Helper()
	host := strings.TrimPrefix(a.URL, "http://")
	conn, err := net.Dial("tcp", host)
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(harness.Timeout)))
	target, _ := expand(l.target, l.repeated, times)
	body, length := expand(l.body, l.repeated, times)
	head := fmt.Sprintf(" HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n%s: %s\r\n", host, a.Token, api.NonceHeader, rand.Text())
	framing := fmt.Sprintf("Content-Length: %d\r\n\r\n", length)
	end := ""
	if chunked && length > 0 {
		framing = fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n", length)
		end = "\r\n0\r\n\r\n"
	}
	written := make(chan error, 1)
	go func() {
		written <- harness.ErrorOf(io.Copy(conn, io.MultiReader(target, strings.NewReader(head+framing), body, strings.NewReader(end))))
	}()

	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	answer, _ := io.ReadAll(response.Body) // The core may reset the connection after a refusal.
	conn.Close()
	return outcome{response.StatusCode, codeIn(answer), <-written == nil}
}

func TestEverySizeLimitIsExactAndHugeRequestsStayUnderAMemoryCap(t *testing.T) {
	a := startCapped(t)
	a.StartWorker("box") // A separate worker keeps sessions from inheriting the core's memory cap.
	live := a.Puppet()
	asking := a.Create(harness.Script(`andon ask "How long?"`))
	ids := strings.NewReplacer("{live}", live.ID, "{question}", asking.AwaitStatus(api.Prompting).Waiting[0].ID,
		"{queued}", a.Create(api.NewSession{Labels: map[string]string{"worker": "none"}}).ID)

	for _, l := range limits {
		name := l.target + " " + l.body
		l.target = ids.Replace(l.target)
		l.body = ids.Replace(l.body)
		assertNothingStored := watchStore(t, a)
		for _, chunked := range []bool{false, true} {
			assert.Equal(t, l.code, l.send(t, a, l.maxRepeats+1, chunked).code, name)
			far := l.send(t, a, huge/len(l.repeated), chunked)
			assert.False(t, far.allRead, name)
			if l.body == "" {
				assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, far.status, name)
			} else {
				assert.Equal(t, outcome{status: http.StatusRequestEntityTooLarge, code: "too_large"}, far, name)
			}
		}
		assertNothingStored(name)
		within := l.send(t, a, l.maxRepeats, len(l.body)%2 == 0)
		assert.True(t, within.status < http.StatusMultipleChoices && within.code == "", "%s gave %+v", name, within)
	}

	labels := map[string]string{}
	for i := range 33 {
		labels[fmt.Sprint(i)] = ""
	}
	harness.AssertRefused(t, harness.ErrorOf(a.Client.CreateSession(a.Context(), api.NewSession{Labels: labels})), http.StatusUnprocessableEntity, "bad_request")
	longNonce := client.WithNonce(a.Context(), strings.Repeat("x", 201))
	harness.AssertRefused(t, harness.ErrorOf(a.Client.CreateSession(longNonce, api.NewSession{})), http.StatusUnprocessableEntity, "bad_request")
	// This is within the limit of a body, and would take gigabytes once decoded.
	crowd := limit{target: "POST /races", body: `{"entrants": [§{}]}`, repeated: "{},"}
	assert.Equal(t, "too_large", crowd.send(t, a, api.MaxBody/3-10, false).code)
	assert.NoError(t, a.Client.Ready(a.Context()))
}

// watchStore returns a function that checks that the operator has added no event to the log since this call.
func watchStore(t *testing.T, a *harness.Andon) func(what string) {
	t.Helper()
	cursor := harness.Must(a.Client.SessionPage(a.Context(), "", 1))(t).Cursor
	return func(what string) {
		for _, event := range harness.Must(a.Client.ReadEvents(a.Context(), api.EventQuery{Cursor: cursor}))(t).Events {
			assert.NotEqual(t, "operator", event.Actor, "%s stored %s", what, event.Type)
		}
	}
}

func startCapped(t *testing.T) *harness.Andon {
	t.Helper()
	a := harness.Start(t, harness.WithServeArgs("--no-worker"))
	capMemory(t, a, memoryCap)
	return a
}

// capMemory limits the core's writable memory. That does not need root.
func capMemory(t *testing.T, a *harness.Andon, size int) {
	t.Helper()
	require.NoError(t, a.Program("prlimit", fmt.Sprint("--data=", size), fmt.Sprint("--pid=", a.Core().PID())).Run())
}

func cappedCommand(a *harness.Andon, name string) *exec.Cmd {
	return a.Program("prlimit", fmt.Sprint("--data=", memoryCap), a.Command().Path, name)
}

// registerPadded connects as a worker, and registers with a message that is padded to this length.
func registerPadded(t *testing.T, a *harness.Andon, length int) outcome {
	t.Helper()
	return registerPaddedOn(dialAsWorker(t, a), length)
}

func dialAsWorker(t *testing.T, a *harness.Andon) *yamux.Stream {
	t.Helper()
	ctx := a.Context()
	token := a.NewToken("", api.WorkerRole, "").Token
	ws, _, err := websocket.Dial(ctx, a.URL+workerrpc.Path, &websocket.DialOptions{
		HTTPHeader: http.Header{"Authorization": {"Bearer " + token}, "Andon-Protocol": {workerrpc.Version}},
	})
	require.NoError(t, err)
	config := yamux.DefaultConfig()
	config.LogOutput = io.Discard
	config.ConnectionWriteTimeout = harness.Timeout
	mux := harness.Must(yamux.Client(websocket.NetConn(ctx, ws, websocket.MessageBinary), config))(t)
	return harness.Must(mux.OpenStream())(t)
}

func registerPaddedOn(stream *yamux.Stream, length int) outcome {
	call := `{"method": "Register", "args": [{"proof": {"key": "` + rand.Text() + `"}}]}`
	body, _ := expand(call+"§", " ", length-len(call))
	written := make(chan error, 1)
	go func() {
		written <- harness.ErrorOf(io.Copy(stream, io.MultiReader(bytes.NewReader(binary.BigEndian.AppendUint32(nil, uint32(length))), body)))
	}()
	answer, _ := io.ReadAll(stream) // There is no answer if the core has died.
	stream.Session().Close()
	return outcome{code: codeIn(answer), allRead: <-written == nil}
}

func TestAWorkersMessageIsRefusedByItsLengthUnderAMemoryCap(t *testing.T) {
	a := startCapped(t)
	for _, length := range []int{maxWorkerMessage + 1, huge} {
		assert.Equal(t, outcome{code: "too_large"}, registerPadded(t, a, length))
	}
	assert.Empty(t, harness.Must(a.Client.Workers(a.Context()))(t))

	assert.Empty(t, registerPadded(t, a, maxWorkerMessage).code)
	assert.Len(t, harness.Must(a.Client.Workers(a.Context()))(t), 1)
}

func TestTheMemoryCapEndsACoreThatNeedsMore(t *testing.T) {
	a := startCapped(t)
	stream := dialAsWorker(t, a)
	var used int
	_, status, _ := strings.Cut(a.ReadFile(fmt.Sprintf("/proc/%d/status", a.Core().PID())), "VmData:")
	harness.Must(fmt.Sscan(status, &used))(t)
	// Linux lets a process cross its cap once with memory that it has reserved, as Go's heap is, and
	// refuses only the growth after that. The message is one allocation, so the core starts past its cap.
	capMemory(t, a, used<<10/2)

	registerPaddedOn(stream, maxWorkerMessage)

	assert.Regexp(t, "out of memory|cannot allocate memory", a.Core().Wait().Stderr)
}

func TestRPCOnStdioSkipsWhatIsTooLargeUnderAMemoryCap(t *testing.T) {
	a := startCapped(t)
	run := func(input ...io.Reader) harness.Result {
		cmd := cappedCommand(a, "rpc")
		cmd.Stdin = io.MultiReader(input...)
		return a.Spawn(cmd).Wait()
	}
	create := func(length int) io.Reader {
		call := harness.RPCCall(1, "createSession", `{}`)
		framed, _ := expand(fmt.Sprintf("Content-Length: %d\r\n\r\n%s§", length, call), " ", length-len(call))
		return framed
	}

	result := run(create(api.MaxBody+1), create(huge), create(api.MaxBody))
	assert.Regexp(t, `(?s)too_large.*too_large.*"result"`, result.Stdout, result.Stderr)
	endless, _ := expand("Content-Length: 2\r\nAnother: §", "x", huge)
	harness.AssertFails(t, run(endless), 1, "Content-Length")
	assert.Len(t, harness.Must(a.Client.Sessions(a.Context()))(t), 1)
}

func TestMCPRefusesWhatIsTooLargeUnderAMemoryCap(t *testing.T) {
	a := startCapped(t)
	s := a.Create(api.NewSession{})
	tools := mcpclient.ConnectTo(t, a, cappedCommand(a, "mcp"))
	message := func(length int) string {
		return fmt.Sprintf(`{"id": %q, "text": %q}`, s.ID, strings.Repeat("x", length))
	}

	assert.Contains(t, tools.Refusal("send_message", message(api.MaxText+1)), fmt.Sprint("the limit is ", api.MaxText))
	cmd := cappedCommand(a, "mcp")
	cmd.Stdin, _ = expand(`{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"text": "§"}}`, "x", huge)
	harness.AssertFails(t, a.Spawn(cmd).Wait(), 1, "maximum line length")
	assert.Empty(t, s.Snapshot().Messages)

	tools.Call("send_message", message(api.MaxText))
	assert.Len(t, s.Snapshot().Messages, 1)
}
