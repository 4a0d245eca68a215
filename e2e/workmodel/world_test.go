package workmodel_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
	"github.com/andon/andon/e2e/harness"
)

// failure ends a sequence. It is raised as a panic, so that shrinking can run a sequence again without failing the test.
type failure struct {
	kind, detail string
	step         int
	log          []string
}

func (f *failure) String() string {
	return fmt.Sprintf("%s\n    %s\n  => %s", f.kind, strings.Join(f.log, "\n    "), f.detail)
}

func fail(kind, format string, args ...any) {
	panic(&failure{kind: kind, detail: fmt.Sprintf(format, args...)})
}

func check(err error) {
	if err != nil {
		fail("error "+api.AsProblem(err).Code, "%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// world is the state of one sequence: a repository, its sessions, and what the oracle knows of them.
type world struct {
	ctx    context.Context
	client *client.Client
	repo   *repository
	counts map[string]int // how often each result was seen

	main, release *branch
	foreign       map[string]bool // the commits that no session made
	sessions      []*session      // those that have not been removed
	started       int
	touched       []int // the slots that were edited, oldest first

	step   int
	random *rand.Rand
	log    []string
}

// makeTemplate makes the repository that each sequence copies. Release is two commits behind main.
func makeTemplate(a *harness.Andon) string {
	dir := a.Path("template")
	a.Git(a.Repo, "init", "--template=", "--initial-branch=main", dir)
	files := tree{"start", "start", "start", "", "start", "start", "start", "", "start", "start", "", ""}
	for slot := range slots {
		writeSlot(dir, files, slot)
	}
	a.Commit(dir, "start")
	a.Git(dir, "branch", "release")
	for _, slot := range []int{0, 10} {
		files[slot] = "early"
		writeSlot(dir, files, slot)
		a.Commit(dir, "early "+slots[slot])
	}
	return dir
}

// runSequence runs steps in a new copy of the template, and then removes the sessions that are left.
func runSequence(a *harness.Andon, template string, steps []step, counts map[string]int) (failed *failure) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*harness.Timeout)
	defer cancel()
	w := &world{ctx: ctx, client: a.Client, counts: counts, foreign: map[string]bool{}, random: rand.New(rand.NewPCG(0, 0))}
	defer w.cleanUp()
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *failure:
			caught.step = w.step
			caught.log = w.log
			failed = caught
		default:
			panic(caught)
		}
	}()

	dir := must(os.MkdirTemp(a.Path("tmp"), "repo"))
	check(os.CopyFS(dir, os.DirFS(template)))
	w.repo = openRepository(dir, a.Env)
	w.main = w.readBranch("main")
	w.release = w.readBranch("release")
	w.startSession()
	for _, s := range steps {
		w.step = s.number
		w.random = rand.New(rand.NewPCG(s.seed, 0))
		s.action(w)
	}
	for len(w.sessions) > 0 {
		w.removeSession(w.sessions[0])
	}
	return nil
}

// cleanUp removes the sessions of a failed sequence, so that they do not slow the core down in later sequences.
func (w *world) cleanUp() {
	for _, s := range w.sessions {
		_, _ = w.client.Remove(w.ctx, s.id, api.RemoveOptions{Force: true}) // The sequence has failed already.
	}
	if w.repo != nil {
		w.repo.close()
		_ = os.RemoveAll(w.repo.dir) // The harness removes what is left.
	}
}

func (w *world) logf(format string, args ...any) {
	w.log = append(w.log, fmt.Sprintf("%2d. ", w.step)+fmt.Sprintf(format, args...))
}

// logResult adds to the last line of the log.
func (w *world) logResult(format string, args ...any) {
	w.log[len(w.log)-1] += ": " + fmt.Sprintf(format, args...)
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

// pick draws the same number whatever the length of the list, so that shrinking does not change a step's later choices.
func pick[T any](w *world, list []T) T { return list[int(w.random.Float64()*float64(len(list)))] }

// pickSlot often returns a slot that was edited before, because changes of one line interact the most.
func (w *world) pickSlot() int {
	again := w.chance(30)
	slot := w.random.IntN(len(slots))
	earlier := pick(w, append([]int{slot}, w.touched...)) // Always draw, so that later choices do not depend on again.
	if again {
		slot = earlier
	}
	w.touched = append(w.touched, slot)
	return slot
}

// pickValue returns a new value for a slot, or sometimes the empty one that deletes it.
func (w *world) pickValue(author, current string) string {
	if w.chance(20) && current != "" {
		return ""
	}
	return w.newValue(author)
}

func (w *world) newValue(author string) string { return fmt.Sprintf("%s-%d", author, w.step) }

// await follows a session's events of some types from a cursor, until done accepts one.
func (w *world) await(id, cursor string, done func(api.Event) bool, types ...string) {
	for event, err := range w.client.Subscribe(w.ctx, api.EventQuery{SessionID: id, Cursor: cursor, Types: types}) {
		check(err)
		if done(event) {
			return
		}
	}
	fail("no event", "waited for %s", types)
}
