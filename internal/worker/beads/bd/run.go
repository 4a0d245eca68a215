package bd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/lib/lazyregexp"
)

const checkVersion = "check that `bd version` is 1.3 or later"

var (
	tooOld    = lazyregexp.New(`unknown (flag|command)`)
	lockedOut = lazyregexp.New(`(?i)database is locked|locked by another|exclusive lock|gate busy`)
	// steersBD matches the variables that would change the shape of an answer, refuse
	// a long one, or point at another repo.
	steersBD = lazyregexp.New(`^(BD_JSON_ENVELOPE|BEADS_MAX_ROWS|BEADS_DB|BD_DB|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR))=`)
)

// IsAway reports whether bd was slow or locked, so that the same call may work later.
func IsAway(err error) bool { return api.HasCode(err, codeBusy) }

// read runs a command that answers with a JSON array.
func read[T any](ctx context.Context, db *Database, l lane, args ...string) (rows []T, _ error) {
	out, err := db.run(ctx, l, append(args, "--json")...)
	if err != nil {
		return nil, err
	}
	return rows, unreadable(args[0], json.Unmarshal(out, &rows))
}

func unreadable(command string, err error) error {
	if err == nil {
		return nil
	}
	return api.NewProblem(http.StatusBadGateway, codeFailed, "can't read the answer of bd %s: %v", command, err).WithHint(checkVersion)
}

func (db *Database) write(ctx context.Context, actor string, args ...string) error {
	defer db.writes.Add(1)
	_, err := db.run(ctx, urgent, append(args, "--actor="+actor)...)
	return err
}

// run waits for its turn, and tries again for a while if the database is locked.
func (db *Database) run(ctx context.Context, l lane, args ...string) (out []byte, err error) {
	if err := db.queue.enter(ctx, l); err != nil {
		return nil, err
	}
	var jam error
	defer func() { db.queue.leave(jam) }()
	for giveUp := time.Now().Add(db.lockLimit); ; {
		out, err = db.runOnce(ctx, args)
		if !IsAway(err) {
			return out, err
		}
		if time.Now().After(giveUp) {
			jam = err
			return nil, err
		}
		select {
		case <-time.After(db.lockLimit / 10):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (db *Database) runOnce(ctx context.Context, args []string) ([]byte, error) {
	repo := filepath.Dir(db.Dir)
	if !holds(db.Dir, ".") {
		return nil, noBeads(repo) // bd would look further, and might find another's.
	}
	limited, cancel := context.WithTimeout(ctx, db.callLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(limited, "bd", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = repo, &stdout, &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), steersBD().MatchString), "BEADS_DIR="+db.Dir, "PWD="+repo)
	// In a session of its own it can't prompt, and a Ctrl-C for us does not reach it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second

	const findHolder = "end whatever holds the database, such as another bd, and try again"
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, api.Invalid(codeMissing, "bd is not installed, or not on the PATH").
			WithHint("install it from https://github.com/steveyegge/beads, then start Andon again")
	case limited.Err() != nil:
		return nil, api.Unavailable(codeBusy, "bd %s gave no answer in %s in %s", args[0], db.callLimit, repo).WithHint(findHolder)
	case lockedOut().Match(stderr.Bytes()) || lockedOut().Match(stdout.Bytes()):
		return nil, api.Unavailable(codeBusy, "the beads database of %s is locked", repo).WithHint(findHolder)
	default:
		// It complains on either stream.
		said := strings.Fields(cmp.Or(strings.TrimSpace(stderr.String()), stdout.String(), err.Error()))
		failed := api.NewProblem(http.StatusBadGateway, codeFailed, "bd %s failed: %.500s", args[0], strings.Join(said, " "))
		if tooOld().Match(stderr.Bytes()) {
			return nil, failed.WithHint(checkVersion)
		}
		return nil, failed.WithHint("fix what bd reports, check that `bd list` works in %s, then try again", repo)
	}
}
