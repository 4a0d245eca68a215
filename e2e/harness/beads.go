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

var bdStandInBinary = newBinary("ANDON_BD_STANDIN", "e2e/fakes/bdstandin")

var realBDBinary binary = sync.OnceValues(func() (string, error) {
	install := exec.Command("../scripts/tool", "--where", "bd")
	install.Stderr = os.Stderr
	path, err := install.Output()
	return strings.TrimSpace(string(path)), err
})

// WithBeads puts the stand-in for bd on PATH, and gives the repo an empty backlog
// whose ids begin with "t-". The flags are for bd init.
func WithBeads(flags ...string) Option { return withBD(bdStandInBinary, flags) }

// WithRealBeads is WithBeads with the real bd, which takes long to build. It is for heavy tests.
func WithRealBeads(flags ...string) Option { return withBD(realBDBinary, flags) }

func withBD(bd binary, flags []string) Option {
	return func(a *Andon) {
		require.NoError(a.t, os.MkdirAll(a.Path("bin"), 0o700))
		require.NoError(a.t, os.Symlink(bd.path(a.t), a.Path("bin/bd")))
		a.prependPath(a.Path("bin"))
		a.Env = append(a.Env, "BD_DISABLE_METRICS=1")
		a.BD(append([]string{"init", "--non-interactive", "--skip-agents", "--skip-hooks", "-q", "-p", "t"}, flags...)...)
	}
}

func (a *Andon) prependPath(dir string) {
	for _, variable := range slices.Backward(a.Env) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			a.Env = append(a.Env, "PATH="+dir+":"+path)
			return
		}
	}
}

// BD is MustRun for bd, as the user in their own checkout.
func (a *Andon) BD(args ...string) string {
	a.t.Helper()
	return a.mustRun(a.Program(a.Path("bin/bd"), args...))
}

// Bead is a bead as bd has it. Only ID is needed to make one.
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

	// These are only for making one.
	BlockedBy []string `json:"-"`
	RelatedTo string   `json:"-"`
	Parent    string   `json:"-"`
}

// AddBeads adds beads with one call of bd.
func (a *Andon) AddBeads(beads ...Bead) {
	a.t.Helper()
	type edge struct {
		From string `json:"issue_id"`
		To   string `json:"depends_on_id"`
		Type string `json:"type"`
	}
	var lines strings.Builder
	for _, bead := range beads {
		bead.Title, bead.Type, bead.Status = cmp.Or(bead.Title, "Do "+bead.ID), cmp.Or(bead.Type, "task"), cmp.Or(bead.Status, "open")
		edges := []edge{{bead.ID, bead.RelatedTo, "related"}, {bead.ID, bead.Parent, "parent-child"}}
		for _, blocker := range bead.BlockedBy {
			edges = append(edges, edge{bead.ID, blocker, "blocks"})
		}
		require.NoError(a.t, json.NewEncoder(&lines).Encode(struct {
			Bead
			Dependencies []edge `json:"dependencies"`
		}{bead, slices.DeleteFunc(edges, func(e edge) bool { return e.To == "" })}))
	}
	a.WriteFile(a.Path("beads.jsonl"), lines.String())
	a.BD("import", a.Path("beads.jsonl"))
}

// Bead reads a bead from bd.
func (a *Andon) Bead(id string) Bead {
	a.t.Helper()
	return Decode[[]Bead](a.t, a.BD("show", id, "--json"))[0]
}

// AwaitBead waits until bd gives a bead this status.
func (a *Andon) AwaitBead(id, status string) (bead Bead) {
	a.t.Helper()
	a.Await(id+" to be "+status, func() bool {
		bead = a.Bead(id)
		return bead.Status == status
	})
	return bead
}

// LockBD makes every call of the stand-in fail as on a locked database, until unlock.
func (a *Andon) LockBD() (unlock func()) { return a.hinderBD("locked") }

// StallBD makes every call of the stand-in wait, until resume.
func (a *Andon) StallBD() (resume func()) { return a.hinderBD("slow") }

func (a *Andon) hinderBD(how string) (undo func()) {
	a.WriteFile(a.standInFile(how), "")
	undo = func() { require.NoError(a.t, os.RemoveAll(a.standInFile(how))) }
	a.t.Cleanup(undo)
	return undo
}

// BDCalls gives the arguments of each call that the stand-in has had, the test's own too.
func (a *Andon) BDCalls() []string {
	a.t.Helper()
	return strings.Split(strings.TrimSuffix(a.ReadFile(a.standInFile("calls")), "\n"), "\n")
}

func (a *Andon) standInFile(name string) string {
	return filepath.Join(a.Repo, ".beads", "embeddeddolt", name)
}
