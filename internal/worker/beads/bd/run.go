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
	"github.com/andon/andon/internal/lib/retry"
)

const versionHint = "check that `bd version` is 1.3 or later"

var (
	isTooOld = lazyregexp.New(`unknown (flag|command)`)
	isLocked = lazyregexp.New(`(?i)database is locked|locked by another|exclusive lock|gate busy`)
	// disruptiveVariable matches the variables that would make bd change the format of its output,
	// refuse a long output, or use another repo.
	disruptiveVariable = lazyregexp.New(`^(BD_JSON_ENVELOPE|BEADS_MAX_ROWS|BEADS_DB|BD_DB|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR))=`)
)

// IsBusy reports whether bd timed out or found the database locked, so that the same call may work later.
func IsBusy(err error) bool { return api.HasCode(err, codeBusy) }

// read runs a command that prints a JSON array.
func read[T any](ctx context.Context, db *Database, p priority, args ...string) (rows []T, _ error) {
	out, err := db.run(ctx, p, append(args, "--json")...)
	if err != nil {
		return nil, err
	}
	return rows, wrapParseError(args[0], json.Unmarshal(out, &rows))
}

// wrapParseError turns an error from parsing the output of bd into an error for the user. It returns nil if err is nil.
func wrapParseError(command string, err error) error {
	if err == nil {
		return nil
	}
	return api.NewProblem(http.StatusBadGateway, codeFailed, "can't read the answer of bd %s: %v", command, err).WithHint(versionHint)
}

func (db *Database) write(ctx context.Context, actor string, args ...string) error {
	defer db.writes.Add(1)
	_, err := db.run(ctx, urgent, append(args, "--actor="+actor)...)
	return err
}

// run waits in the queue, runs bd, and retries for a while if the database is locked.
func (db *Database) run(ctx context.Context, p priority, args ...string) (out []byte, err error) {
	if err := db.queue.acquire(ctx, p); err != nil {
		return nil, err
	}
	var busyErr error
	defer func() { db.queue.release(busyErr) }()
	deadline := time.Now().Add(db.lockTimeout)
	backoff := retry.Policy{First: db.lockTimeout / 40, Max: db.lockTimeout / 10}.Backoff()
	for {
		out, err = db.runOnce(ctx, args)
		if !IsBusy(err) {
			return out, err
		}
		if time.Now().After(deadline) {
			busyErr = err
			return nil, err
		}
		if !backoff.Wait(ctx) {
			return nil, ctx.Err()
		}
	}
}

func (db *Database) runOnce(ctx context.Context, args []string) ([]byte, error) {
	repo := filepath.Dir(db.Dir)
	if !containsAny(db.Dir, ".") {
		return nil, errNoBeads(repo) // bd would search the parent folders, and might find another repo's database.
	}
	callCtx, cancel := context.WithTimeout(ctx, db.callTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(callCtx, "bd", args...)
	cmd.Dir = repo
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.Env = append(slices.DeleteFunc(os.Environ(), disruptiveVariable().MatchString), "BEADS_DIR="+db.Dir, "PWD="+repo)
	// In a POSIX session of its own, bd can't prompt, and a Ctrl-C in the worker's terminal does not reach it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second

	const busyHint = "end whatever holds the database, such as another bd, and try again"
	switch err := cmd.Run(); {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, api.Invalid(codeMissing, "bd is not installed, or not on the PATH").
			WithHint("install it from https://github.com/steveyegge/beads, then start Andon again")
	case callCtx.Err() != nil:
		return nil, api.Unavailable(codeBusy, "bd %s gave no answer in %s in %s", args[0], db.callTimeout, repo).WithHint(busyHint)
	case isLocked().Match(stderr.Bytes()) || isLocked().Match(stdout.Bytes()):
		return nil, api.Unavailable(codeBusy, "the beads database of %s is locked", repo).WithHint(busyHint)
	default:
		// bd prints its errors on either stream.
		words := strings.Fields(cmp.Or(strings.TrimSpace(stderr.String()), stdout.String(), err.Error()))
		failed := api.NewProblem(http.StatusBadGateway, codeFailed, "bd %s failed: %.500s", args[0], strings.Join(words, " "))
		if isTooOld().Match(stderr.Bytes()) {
			return nil, failed.WithHint(versionHint)
		}
		return nil, failed.WithHint("fix what bd reports, check that `bd list` works in %s, then try again", repo)
	}
}
