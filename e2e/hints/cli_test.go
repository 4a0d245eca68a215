package hints

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

const (
	// These two print the id of a new session.
	newLiveSession  = `andon new -- cat`
	newEndedSession = `S=$(andon new -- sh -c 'echo $$ >work-$$; echo printed'); andon wait $S >&2; echo $S`
	// waitForHint prints what andon wait advises when it gives up. It tries again if it had not reached the core by then.
	waitForHint = `until andon wait $S --timeout 500ms 2>&1 | grep -A1 'waits for you'; do :; done`
	// writerAgent is a stand-in for an agent: it writes its first message to a file, and reports that it is done.
	writerAgent = "[agents.writer]\ncommand = ['sh', '-c', 'echo ready; read line; echo \"$line\" >answer; andon report done; cat']\n"
)

func TestHintsAboutSessionsWork(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithConfig(writerAgent))
	followHints(t, a, []hintCase{
		{"", `andon ls`, "start one with `andon new`", `{1}; andon ls`, `shell`},
		{newLiveSession, `andon show`, "name a session by its id", `{1}; andon show $S`, `(?s)$S.*$S`},
		{`andon ls -q | tail -1`, `andon show nothing`, "`andon ls` lists them", `{1}`, `$S`},
		{newLiveSession, `andon rm $S`, "stop it first", `andon stop $S; andon rm $S`, `removed`},
		{`S=$(` + newLiveSession + `); andon stop $S >&2; echo $S`, `andon send $S hello`, "resume it first", `andon resume $S; andon send $S hello; andon logs $S`, `hello`},
		{newLiveSession, `andon send $S --keys Retrun`, "send text in literal mode", `andon send $S --keys Enter Up F5 M-x; andon send $S --literal Retrun; andon send $S --keys C-c`, ``},
		{newLiveSession, `andon send $S --keys ' '`, "the space bar is Space", `andon send $S --keys Space`, ``},
		{`andon ls --live -q | tail -1`, `andon send $S --keys $(yes a | head -5000)`, "send text in literal mode", `andon send $S --paste a a a`, ``},
		{newLiveSession, `andon send $S --signal NOPE`, "use one of SIG", `andon send $S --signal $(grep -o 'SIGTERM' <<<"$MESSAGE"); andon wait $S || echo "exit $?"`, `exit 143`},
		{newLiveSession, `andon send $S --verbose`, "put -- before the text", `andon send $S -- --verbose; andon logs $S`, `--verbose`},
		{`andon ls --live -q | tail -1`, `printf 'caf\xe9' | andon send $S`, "convert it first, as with iconv", `printf 'caf\xe9' | iconv -f latin1 -t utf-8 | andon send $S; andon logs $S`, `café`},
		{`andon ls --live -q | tail -1`, `yes | head -c 3000000 | andon send $S`, "put it in a file in the worktree", `andon exec $S 'yes | head -c 3000000 >big.txt'; andon send $S read big.txt; andon logs $S`, `read big.txt`},
		{newEndedSession, `andon attach $S`, "use `andon send ID TEXT` and `andon logs ID --recording raw`", `ID=$S; eval "$(sed 's/ID/$ID/' <<<'{2}')"`, `printed`},
		{"", `andon new --agent writer --budget 5`, "leave the budget out", `andon new --agent writer`, `^\w+`},
		{"", `andon new --agent writer --model big`, "choose it in the agent itself", `andon new --agent writer`, `^\w+`},
		{"", `andon new --runtime nope`, "the worker offers", `andon new --runtime $(sed -n 's/.*offers \([a-z]*\).*/\1/p' <<<"$MESSAGE") -- cat`, `^\w+`},
		{"", `andon new --no-worktree --repo "file://$PWD"`, "name a folder", `andon new --no-worktree --repo "$PWD" -- cat`, `^\w+`},
		{`andon new --title 'migration plan' -- cat`, `andon search migrat`, "end one with * to match its start", `andon search 'migrat*'`, `$S`},
		{`andon new --title 'migration test' -- cat`, `andon search migration --limit 1`, "add a word, or raise --limit", `andon search migration plan --limit 1; andon search migration --limit 2`, `(?s)plan.*test.*plan`},
		{"", `andon ls --nope`, "see `andon ls --help`", `{1}`, `--live`},
		{`andon backup ../first >&2`, `andon backup ../first`, "name a new file", `andon backup ../second; test -s ../second`, ``},
	})
}

func TestHintsAboutCheckpointsLandingAndRacesWork(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithConfig(writerAgent))
	const saved = `S=$(` + newEndedSession + `); andon checkpoint $S >&2; echo $S`
	followHints(t, a, []hintCase{
		{saved, `andon rewind $S 99`, "andon checkpoints $S lists them", `andon rewind $S $(andon checkpoints $S | awk 'NR == 2 { print $1 + 0 }')`, `the files are back`},
		{`andon ls -q | tail -1`, `andon diff $S --turn 9`, "`andon checkpoints $S` lists what was saved", `{1}`, `(?m)^1\b`},
		{`andon ls -q | tail -1`, `andon exec $S 'echo later >later'; andon rewind $S 1`, "to undo it: andon rewind $S", `${MESSAGE##*to undo it: }; andon exec $S cat later`, `later$`},
		{`S=$(andon new --agent writer first); andon wait $S >&2; andon checkpoint $S >&2; echo $S`, `andon rewind $S 1`, "`andon fork $S --at 1`", `F=$({1} 2>/dev/null); andon show $F`, `writer`},
		{`git checkout -q --detach; ` + newEndedSession + `; git checkout -q main`, `andon land $S`, "name the branch to land into", `andon land $S --into main`, `landed on main`},
		{`S=$(andon new --base missing -- cat) || true; andon ls -q | tail -1`, `andon set $S --approvals ask`, "resume it first", `git branch missing; andon resume $S; andon set $S --approvals ask`, ``},
		{newEndedSession, `andon rewind $S`, "`andon checkpoints ID` lists them", `andon checkpoint $S; andon checkpoints $S; andon rewind $S 1`, `the files are back`},
		{`S=$(andon new -- sh -c 'seq 2000000 >numbers'); andon wait $S >&2; echo $S`, `andon diff $S >/dev/null`, "`andon show $S` names the worktree", `git -C $({1} | grep -o '/[^ ]*/worktrees/[^ ]*' | head -1) status --short`, `numbers`},
		{"", `andon race ls`, "`andon race --help` shows how to start one", `{1}`, `andon race --agent`},
		{"", `andon race --agent writer --agent writer first`, "to land it: andon race pick", `$(sed -n 's/.*to see its work: //p' <<<"$MESSAGE"); ${MESSAGE##*to land it: }; git show main:answer`, `(?s)\+first.*landed on main.*first$`},
		{`andon race ls | awk 'END { print $1 }'`, `andon race show nothing`, "`andon race ls` lists them", `{1}`, `$S`},
		{`andon race ls | awk 'END { print $1 }'`, `andon race pick $S`, "`andon race show RACE` lists them", `andon race show $S`, `writer`},
		{`andon race ls | awk 'END { print $1 }'`, `andon race pick $S $(andon ls -q | head -1)`, "andon race show $S lists them", `andon race show $S`, `writer`},
		// That answer has landed, so these entrants change nothing.
		{"", `andon race --agent writer --agent writer first`, "shows what one did", `{1}`, `first`},
	})
}

func TestHintsAboutTheInboxWork(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	s := harness.CreateScript(a, `andon ask First? >first & andon ask Second? >second & andon ask Third? >third; wait; cat first second third`)
	harness.AwaitWaiting(s, 3)
	id := "echo " + s.ID
	followHints(t, a, []hintCase{
		{id, `andon answer nothing yes`, "`andon inbox` lists what does", `{1}`, `First\?`},
		{"echo " + s.Get().Waiting[0].ID, `andon answer $S --choose maybe`, "or answer in your own words", `andon answer $S own words`, `answered`},
		{id, `andon answer $S yes`, "name one, as `andon inbox` lists them", `andon answer ${MESSAGE##* } one`, `answered`},
		{id, waitForHint, "answer it with `andon answer", `{1}; andon wait $S; andon logs $S --recording raw`, `(?s)((own words|one|TEXT)\s*){3}`},
	})
}

func TestHintsAboutTokensGiveOneThatWorks(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker)
	a.Env = append(a.Env, "CORE="+a.URL)
	// The token comes first, so that a command that makes it still uses this machine's core.
	as := func(token string) string { return "ANDON_TOKEN=" + token + " ANDON_URL=$CORE " }
	followHints(t, a, []hintCase{
		{"", as("mistyped") + `andon new -- cat`, "an operator makes one with", as("$({1} 2>/dev/null)") + `andon new -- cat`, `^\w+`},
		{`andon token create`, as("$S") + `andon new -- cat`, "use a token with the role operator", as("$(andon token create op --role operator 2>/dev/null)") + `andon new -- cat`, `^\w+`},
		{`andon token create --role operator --tenant shop`, as("$S") + `andon backup ../copy`, "use an operator's token of the default tenant", as("$(andon token create admin --role operator 2>/dev/null)") + `andon backup ../copy; test -s ../copy`, ``},
		{"", `andon token create --role boss`, "use operator, viewer, worker or metrics", `for role in operator viewer worker metrics; do andon token create a-$role --role $role; done`, `role metrics`},
		{"", `andon token create 'Ada L'`, "use up to 63 letters, digits and . _ @ -", `andon token create Ada.L_1@a-$(printf %053d 0)`, `made Ada`},
		{"", `andon token create --tenant Shop`, "use up to 32 lower-case letters and digits, with dashes between", `andon token create --tenant shop-$(printf %027d 0)`, `tenant shop-0`},
		{`andon token create ada`, `andon token create ada`, "revoke it first, or choose another name", `andon token revoke ada; andon token create ada`, `made ada`},
		{"", `andon token revoke nobody`, "`andon token` lists them", `{1}`, `ada`},
		{`andon token create ada --tenant shop`, `andon token revoke ada`, "give its id, which `andon token` lists", `andon token revoke $({1} | awk '$2 == "ada" && $4 == "shop" { print $1 }')`, `revoked  ada`},
		{"", `ANDON_URL=$CORE andon ls`, "set both, or neither", `andon ls; ` + as("$(andon token create both 2>/dev/null)") + `andon ls`, `cat`},
		{`andon token create url`, `ANDON_URL=${CORE#http://} ANDON_TOKEN=$S andon ls`, "write it like http://", as("$S") + `andon ls`, `cat`},
		{`andon token create inside`, `ANDON_SESSION=some andon ls`, "or set ANDON_URL and ANDON_TOKEN", `ANDON_SESSION=some ` + as("$S") + `andon ls`, `cat`},
	})
}

func TestHintsAboutStartingACoreStartOne(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker)
	taken := harness.Must(new(net.ListenConfig).Listen(a.Context(), "tcp", "127.0.0.1:0"))(t)
	defer taken.Close()
	const signsIn, stop = `This link signs one browser in`, `; andon shutdown`
	followHints(t, a, []hintCase{
		{"", `andon ls`, "start it with `andon`", `{1}; andon ls` + stop, signsIn},
		{"", `andon doctor`, "not running; `andon` starts it", `andon; andon doctor` + stop, `ok +core`},
		{"echo " + taken.Addr().String(), `andon --listen $S`, "choose another with --listen", `andon --listen 127.0.0.1:0` + stop, signsIn},
		{"", `andon --listen 7420`, "give a host and a port", `andon --listen 127.0.0.1:0` + stop, signsIn},
		{`touch ../file`, `andon --data ../file`, "with --data", `andon --data ../data` + stop, signsIn},
		{"", `ANDON_OPERATOR_TOKEN=short andon serve`, "make one with `openssl rand -hex 24`", `ANDON_OPERATOR_TOKEN=$({1}) andon` + stop, signsIn},
		{`andon >&2; andon token create >&2; andon backup ../saved >&2; andon shutdown >&2`, `andon restore ../saved`, "name an empty one", `andon restore ../saved --data ../empty`, "Start the core with `andon --data .*/empty'`"},
		{"", `andon restore ../saved --data ../restored`, "Start the core with", `{1}; andon --data ../restored logs; andon --data ../restored shutdown`, `viewer`},
		{`touch ../data/backups`, `andon; andon backup`, "name a file outside the repository", `andon backup ../outside; test -s ../outside` + stop, ``},
		{"", `andon --config ../none.toml`, "check --config and ANDON_CONFIG", `andon --config ../config.toml` + stop, signsIn},
		{`echo broken >../data/core.json`, `andon serve`, "delete it to get a new token", `rm ../data/core.json; andon`, signsIn},
		{"", `cd ../home; andon`, "run `andon` in one", `{1}`, `\?repo=`},
		{`andon shutdown >&2; printf '[agents.mine]\ncommand = ["my-agent"]\n' >../config.toml`, `andon doctor`, "give its whole path in the config", `sed -i.old 's,my-agent,/bin/cat,' ../config.toml; andon doctor`, `ok +agents .*mine`},
	})
}

// The user's default data folder has a core too, which a hint about another must leave running.
func TestHintsToShutDownEndTheCoreThatTheyAreAbout(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-ui"))
	other := a.StartStandby()
	user := *a
	user.Env = append(user.Env, "OTHER="+other.Data)
	const link = `This link signs one browser in`
	followHints(t, &user, []hintCase{
		{"", `andon --data $OTHER`, "this core serves no workspace", `{1}; {2}; andon --data $OTHER`, `(?s)` + link + `.*` + link},
		{"", `andon --data $OTHER --listen 127.0.0.1:1`, "to move it, run", `{1}; andon --data $OTHER ls || andon --data $OTHER`, `(?s)not running.*` + link},
		{"", `andon serve --data $OTHER`, "another core is already using", `{1} --data $OTHER; {2} --data $OTHER; andon --data $OTHER doctor`, `(?s)` + link + `.*not running`},
		{"", `andon --data $OTHER ls`, "start it with", `{1}; andon --data $OTHER ls`, `no sessions`},
	})
	assert.False(t, a.Core().Exited())

	// From another machine, andon could end the core and not start it again.
	assert.NotContains(t, a.As(a.Token).Run("--listen", "127.0.0.1:1").Stderr, "shutdown")
}

func TestHintsAboutWorkersBringOneOnline(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	a.Env = append(a.Env, "CORE="+a.URL)
	assert.Contains(t, a.Run("workers").Stderr, "`andon worker --core URL`")
	assert.Contains(t, a.Run("doctor").Stdout, "`andon worker --core URL`")
	assert.Contains(t, a.Run("beads").Stderr, "`andon worker --core URL`")

	// Each refusal leads to a token that a worker can register with.
	var w *harness.Worker
	for name, token := range map[string]string{"missing": "", "mistyped": "mistyped"} {
		refusal := harness.SpawnLine(a, `andon worker --core $CORE --data ../refused`, "ANDON_TOKEN="+token).Wait().Stdout
		require.Regexp(t, harness.QuotedCommand, refusal)
		w = a.InstallWorker(name)
		w.Token = harness.MustRunLine(t, a, harness.WithQuoted(`{1} 2>/dev/null`, refusal))
		w.Restart()
		a.MustRun("workers", "drain", name)
	}
	a.MustRun("workers", "undrain", w.Name)
	followHints(t, a, []hintCase{
		{"echo " + w.Name, `andon workers drain nobody`, "`andon workers` lists them", `{1}`, `$S`},
		{"", `andon workers drain mis`, "give one's id", `andon workers drain ${MESSAGE##* } >/dev/null; andon workers undrain ` + w.Name, `mis`},
		{"", `andon workers drain`, "name a worker", `andon workers; andon new -- cat`, `online`},
	})

	s := a.Session(a.MustRun("ls", "-q"))
	w.Kill()
	unanswered := a.Run("stop", s.ID).Stderr
	require.Contains(t, unanswered, "the stop stays queued")
	harness.AssertFails(t, a.Run("diff", s.ID), 1, "start it; the session has not been touched")
	w.Restart()
	s.AwaitStatus(api.Ended)
	a.MustRun("diff", s.ID)
	assert.Contains(t, harness.MustRunLine(t, a, harness.WithQuoted("{1}", unanswered)), "stopped")

	a.WriteFile(s.Path("work.txt"), "work\n")
	work := s.Path("work.txt")
	harness.AssertFails(t, a.Run("workers", "forget", w.Name), 1, "end it, and try again in "+api.Lease.String())
	w.Kill()
	var refusal string
	a.Await("the worker to count as gone", func() bool {
		refusal = a.Run("workers", "forget", w.Name).Stderr
		return !strings.Contains(refusal, "try again")
	})
	assert.Contains(t, refusal, "forget it with --force")
	assert.Contains(t, a.MustRun("workers", "forget", w.Name, "--force"), "forgotten, with 1 session")
	assert.Equal(t, "work\n", a.ReadFile(work))
}

func TestAWorkerOfAnotherTenantRegistersOnceItsHintIsFollowed(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	w := a.StartWorker("box")
	w.Kill()
	w.Token = a.NewToken("shop-worker", api.WorkerRole, "shop").Token
	require.Contains(t, w.Spawn().Wait().Stderr, "give each tenant's worker its own --data")

	w.Data = a.Path("shop-data")
	w.Restart()

	assert.Contains(t, a.As(a.NewToken("ada", api.OperatorRole, "shop").Token).MustRun("workers"), "online")
}

func TestHintsAboutDispatchTurnItOn(t *testing.T) {
	a := harness.Start(t, harness.WithoutDocker, harness.WithBeads(), harness.WithConfig(writerAgent))
	a.Beads.Add(harness.BotBead("first", 1, "true"), harness.BotBead("second", 1, "true", "first"))
	followHints(t, a, []hintCase{
		{"", `andon dispatch`, "try `andon dispatch --dry-run`", `{1}`, `first`},
		{"", `andon new --agent writer --bead nothing like it`, "`andon beads` lists them", `{1}`, `first`},
		{`andon new --agent writer --bead first`, `andon new --agent writer --bead first`, "open it, or stop it first", `andon stop $S; andon new --agent writer --bead first`, `stopped`},
		{`andon ls --live -q`, `andon new --agent writer --bead second`, "close and land what blocks it first", `andon exec $S 'echo done >work'; andon cancel $S; andon land $S; until andon new --agent writer --bead second; do sleep 0.1; done`, `landed on main`},
		{"", `andon dispatch on --agent nobody`, "andon doctor lists them", `andon doctor; andon dispatch on --agent writer --label none`, `ok +agents .*writer`},
		{`andon dispatch off >&2; git checkout -q --detach`, `andon dispatch on --base ''`, "name the base", `andon dispatch on --base main`, `main`},
		{"", `andon dispatch on --land`, `such as check = "make test"`, `printf '[[repos]]\npath = "%s"\ncheck = "make test"\n' "$PWD" >>../config.toml; andon dispatch on --land`, `land`},
	})
}

func TestHintsAboutCertificatesLeadToATrustedCore(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker)
	cert, key := harness.WriteCertificate(a, "127.0.0.1")
	core := a.Spawn(a.Command("serve", "--no-worker", "--json", "--tls-cert", cert, "--tls-key", key))
	core.AwaitOutput("}\n")
	a.Env = append(a.Env, "ANDON_URL="+harness.Decode[struct{ URL string }](t, core.Stdout()).URL, "ANDON_TOKEN="+a.CoreFile().Token)
	const trusting = `ANDON_CA=../cert.pem andon ls`
	followHints(t, a, []hintCase{
		{"", `andon ls`, "name that one's in ANDON_CA", trusting, `no sessions`},
		{"", `ANDON_CA=../none andon ls`, "check ANDON_CA", trusting, `no sessions`},
		{"", `ANDON_CA=README.md andon ls`, "name a PEM file in ANDON_CA", trusting, `no sessions`},
	})
}

func TestHintsAboutServingLeadToACoreThatAnswers(t *testing.T) {
	a := harness.Install(t, harness.WithoutDocker, harness.WithServeArgs("--no-worker"))
	a.WriteFile(a.Path("ui/index.html"), "my page")
	for flags, hint := range map[string]string{
		"--behind-proxy": "like --url https://andon.example.com",
		"--behind-proxy --url https://andon.example.com/path": "write it like https://andon.example.com, with no path",
		"--behind-proxy --url http://andon.example.com":       "use https",
		"--ui .": "name a folder that has an index.html",
	} {
		harness.AssertFails(t, a.Run(strings.Fields("serve "+flags)...), 1, hint)
	}
	a.Restart("--behind-proxy", "--url", "https://andon.example.com", "--ui", a.Path("ui"))
	assert.Contains(t, sendLine(a, "GET /", withHeader("Accept", "text/html")).Body, "my page")

	elsewhere := a.As(a.Token)
	a.Interrupt()
	harness.AssertFails(t, elsewhere.Run("ls"), 1, "start it, or check ANDON_URL")
	a.Restart("--no-ui")
	assert.Contains(t, elsewhere.Run().Stderr, "its operator restarts it without --no-ui")
	a.Restart()
	assert.Contains(t, elsewhere.MustRun(), "#code=")
}

func TestHintsAboutApprovalsLetPiGoOn(t *testing.T) {
	c := chat.StartPi(t, harness.WithoutDocker)
	c.Send("tick twice", chat.PiBash("echo tick >>ticks"), chat.PiBash("echo tick >>ticks"), chat.PiBash("echo tock >>ticks"), model.Say("done"))
	harness.AwaitWaiting(c.Session, 1)
	id := "echo " + c.ID
	followHints(t, c.Andon, []hintCase{
		{id, `andon rules`, "make one with `andon approve ID --always session`", `andon approve $S --always session; until andon inbox | grep -q tock; do sleep 0.05; done; andon rules`, `echo tick`},
		{"", `andon rules remove`, "`andon rules` lists them", `andon rules remove $({1} | awk 'END { print $1 }'); andon rules`, `no rules`},
		{id, waitForHint, "read it with `andon inbox`, then `andon approve", `{1}; {2}; andon wait $S; andon exec $S cat ticks`, `(?s)echo tock.*tick\ntick\ntock$`},
	})
}
