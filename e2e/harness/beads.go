package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

var realBDBinary binary = sync.OnceValues(func() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	install := exec.Command(filepath.Join(root, "scripts/tool"), "--where", "bd")
	install.Stderr = os.Stderr
	path, err := install.Output()
	return strings.TrimSpace(string(path)), err
})

// WithBeads puts the stand-in for bd on PATH, and sets a.Beads. The repository gets an
// empty backlog whose ids begin with "t-". The flags are for bd init.
func WithBeads(flags ...string) Option { return withBD(bdStandInBinary, flags) }

// WithRealBeads is WithBeads with the real bd. That takes long to build, so it is for heavy tests.
func WithRealBeads(flags ...string) Option { return withBD(realBDBinary, flags) }

func withBD(bd binary, flags []string) Option {
	return func(a *Andon) {
		require.NoError(a.t, os.MkdirAll(a.Path("bin"), 0o700))
		require.NoError(a.t, os.Symlink(bd.path(a.t), a.Path("bin/bd")))
		prependPath(a, a.Path("bin"))
		a.Env = append(a.Env, "BD_DISABLE_METRICS=1")
		a.Beads = &Beads{a: a}
		a.Beads.Run(append([]string{"init", "--non-interactive", "--skip-agents", "--skip-hooks", "-q", "-p", "t"}, flags...)...)
	}
}

// Beads reads and changes a repository's beads with bd, as the user would without Andon.
type Beads struct{ a *Andon }

// Bead is a bead in bd's JSON format. Beads.Add needs only the ID.
type Bead struct {
	ID          string    `json:"id"`
	Title       string    `json:"title"`
	Description string    `json:"description,omitempty"`
	Design      string    `json:"design,omitempty"`
	Acceptance  string    `json:"acceptance_criteria,omitempty"`
	Notes       string    `json:"notes,omitempty"`
	Priority    int       `json:"priority"`
	Type        string    `json:"issue_type,omitempty"`
	Labels      []string  `json:"labels,omitempty"`
	Status      string    `json:"status,omitempty"`
	Assignee    string    `json:"assignee,omitempty"`
	CloseReason string    `json:"close_reason,omitempty"`
	DeferUntil  time.Time `json:"defer_until,omitzero"`
	HeartbeatAt time.Time `json:"heartbeat_at,omitzero"`

	// Beads.Add reads these. Beads.Get does not fill them in.
	BlockedBy []string `json:"-"`
	RelatedTo string   `json:"-"`
	Parent    string   `json:"-"`
}

// Run runs bd in the user's checkout, requires that it succeeds, and returns its output.
func (b *Beads) Run(args ...string) string {
	b.a.t.Helper()
	return b.a.mustRun(b.a.Program(b.a.Path("bin/bd"), args...))
}

// Add creates beads, with a single call of bd.
func (b *Beads) Add(beads ...Bead) {
	b.a.t.Helper()
	type edge struct {
		From string `json:"issue_id"`
		To   string `json:"depends_on_id"`
		Type string `json:"type"`
	}
	var lines strings.Builder
	for _, bead := range beads {
		bead.Title = cmp.Or(bead.Title, "Do "+bead.ID)
		bead.Type = cmp.Or(bead.Type, "task")
		bead.Status = cmp.Or(bead.Status, "open")
		edges := []edge{{bead.ID, bead.RelatedTo, "related"}, {bead.ID, bead.Parent, "parent-child"}}
		for _, blocker := range bead.BlockedBy {
			edges = append(edges, edge{bead.ID, blocker, "blocks"})
		}
		edges = slices.DeleteFunc(edges, func(e edge) bool { return e.To == "" })
		require.NoError(b.a.t, json.NewEncoder(&lines).Encode(struct {
			Bead
			Dependencies []edge `json:"dependencies"`
		}{bead, edges}))
	}
	b.a.WriteFile(b.a.Path("beads.jsonl"), lines.String())
	b.Run("import", b.a.Path("beads.jsonl"))
}

// Get reads a bead from bd.
func (b *Beads) Get(id string) Bead {
	b.a.t.Helper()
	return Decode[[]Bead](b.a.t, b.Run("show", id, "--json"))[0]
}

// Await waits until a bead has this status in bd, and returns it.
func (b *Beads) Await(id, status string) (bead Bead) {
	b.a.t.Helper()
	b.a.Await(id+" to be "+status, func() bool {
		bead = b.Get(id)
		return bead.Status == status
	})
	return bead
}

// Lock makes every call of the stand-in fail as if its database were locked, until unlock is called.
func (b *Beads) Lock() (unlock func()) { return b.injectFault("locked") }

// Stall makes every call of the stand-in wait until resume is called.
func (b *Beads) Stall() (resume func()) { return b.injectFault("slow") }

// injectFault creates one of the files that make the stand-in misbehave.
func (b *Beads) injectFault(name string) (undo func()) {
	b.a.WriteFile(b.standInFile(name), "")
	undo = func() { require.NoError(b.a.t, os.RemoveAll(b.standInFile(name))) }
	b.a.t.Cleanup(undo)
	return undo
}

// Calls returns the arguments of every call of the stand-in so far, including the test's own.
func (b *Beads) Calls() []string {
	b.a.t.Helper()
	return strings.Split(strings.TrimSuffix(b.a.ReadFile(b.standInFile("calls")), "\n"), "\n")
}

func (b *Beads) standInFile(name string) string {
	return filepath.Join(b.a.Repo, ".beads", "embeddeddolt", name)
}
