//go:build heavy

package beads

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/e2e/fakes/model"
	"github.com/andon/andon/e2e/harness"
	"github.com/andon/andon/e2e/harness/chat"
)

// blockersOf lists the beads that block each bead. Four are ready at the start, and the last one depends on all the others.
var blockersOf = map[string][]string{
	"t-01": nil, "t-02": nil, "t-03": nil, "t-04": nil,
	"t-05": {"t-01"}, "t-06": {"t-01", "t-02"}, "t-07": {"t-03"}, "t-08": {"t-04"},
	"t-09": {"t-05", "t-06"}, "t-10": {"t-07"}, "t-11": {"t-08"},
	"t-12": {"t-09", "t-10", "t-11"},
}

// extraCommands are what some beads do besides writing their own file. t-01 and t-02 start together, so they conflict.
var extraCommands = map[string]string{
	"t-01": "echo t-01 > shared.txt",
	"t-02": "echo t-02 > shared.txt",
	"t-06": "touch broken",
	"t-07": "git add -A && git commit -qm work && bd close t-07",
}

// backlogModel is the model's script. It runs the command in a bead's description, and fixes the work that is sent back.
func backlogModel(request model.Request) model.Reply {
	asked := request.Last(model.User)
	switch {
	case request.Messages[len(request.Messages)-1].Role == model.ToolResult:
		return model.Say("Done.")
	case strings.Contains(asked, "conflicts with the branch main") && strings.Contains(asked, "shared.txt"):
		return chat.PiBash(`git add -A; git commit -qm work; git merge main; printf 't-01\nt-02\n' > shared.txt; git commit -qam merge`)
	case strings.Contains(asked, "broken is there"):
		return chat.PiBash("rm broken")
	}
	if command := regexp.MustCompile(`(?m)^RUN (.*)`).FindStringSubmatch(asked); command != nil {
		return chat.PiBash(command[1])
	}
	return model.Fail(400, "the script has no answer to: "+asked)
}

func TestRealPiTakesARealBacklogToMainThroughTwoKills(t *testing.T) {
	r := harness.Backlog{Andon: harness.Install(t, harness.WithPi(), harness.WithRealBeads())}
	// A check waits while the file hold exists, so that the test can kill the core during a check.
	hold := r.Path("hold")
	held := r.Path("held")
	r.WriteFile(r.Config, fmt.Sprintf("[[repos]]\npath = %q\ncheck = %q\n", r.Repo,
		fmt.Sprintf(`while [ -e %s ]; do touch %s; sleep 0.1; done; if [ -e broken ]; then echo "broken is there"; exit 1; fi`, hold, held)))
	ids := slices.Sorted(maps.Keys(blockersOf))
	var beads []harness.Bead
	for i, id := range ids {
		// Each bead's file lists what its worktree had at the start.
		command := fmt.Sprintf(`had=$(ls); echo "$had" > %s.txt; %s`, id, extraCommands[id])
		beads = append(beads, harness.BotBead(id, min(i/2, 4), command, blockersOf[id]...))
	}
	r.Beads.Add(beads...)
	r.Model.Otherwise(backlogModel)
	r.Start()
	// Wait for one landing at a time, so that each gets the whole of harness.Timeout.
	landings := 0
	awaitLandings := func(n int) {
		for ; landings < n; landings++ {
			r.Await(fmt.Sprint("landing ", landings+1), func() bool {
				time.Sleep(100 * time.Millisecond) // Poll slowly, to leave the CPU to the agents.
				return len(r.Events("land.succeeded")) > landings
			})
		}
	}

	r.MustRun("dispatch", "on", "--agent", "pi", "--approvals", "auto", "--max", "3", "--land")
	awaitLandings(3) // The core now has a bead to close, a session to stop and another to start.
	r.Kill()
	r.Restart()
	awaitLandings(7)
	r.WriteFile(hold, "")
	r.Await("a check to be under way", func() bool { return r.Program("test", "-e", held).Run() == nil })
	r.Kill()
	require.NoError(t, r.Program("rm", hold).Run())
	r.Restart()
	awaitLandings(len(ids))

	for _, id := range ids {
		r.AwaitLanded(id)
		r.Beads.Await(id, "closed")
		for _, blocker := range blockersOf[id] {
			assert.Contains(t, r.Git(r.Repo, "show", "main:"+id+".txt"), blocker+".txt", "what %s started from", id)
		}
	}
	assert.ElementsMatch(t, ids, r.StartedBeads())
	assert.ElementsMatch(t, ids, r.LandedBeads())
	assert.Len(t, r.Events("land.succeeded"), len(ids))
	assert.Equal(t, 3, r.MaxConcurrent())

	var failures []api.LandFailure
	for _, event := range r.Events("land.failed") {
		failures = append(failures, event.Payload.(api.LandFailed).Reason)
	}
	assert.Equal(t, []api.LandFailure{api.LandConflict, api.LandCheck}, failures)
	assert.Equal(t, "t-01\nt-02\n", r.ReadFile(r.Repo+"/shared.txt"))
	assert.NoFileExists(t, r.Repo+"/broken")
	assert.Empty(t, r.Git(r.Repo, "status", "--porcelain", "--", ".", ":!.beads"))
	assert.Equal(t, "[]", r.MustRun("inbox", "--json"))
	assert.Equal(t, "[]", r.MustRun("beads", "--json"))
}
