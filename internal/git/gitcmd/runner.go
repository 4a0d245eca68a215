package gitcmd

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/internal/fsutil"
	"github.com/andon/andon/internal/git/internal/layout"
)

// Runner runs git in one place. Its methods return changed copies.
type Runner struct {
	dir    string
	env    []string
	config []string
	stdin  string
	input  *os.File // in place of stdin
	lock   *os.File // see outliving

	// unpinned leaves out pinnedConfig, for a command that only reads the user's settings.
	unpinned bool
}

// InRepo runs git on a git folder, with no search for one.
func InRepo(gitDir string) Runner { return InCheckout(gitDir, gitDir) }

// InCheckout runs git on the files in top, with no search for a git folder.
func InCheckout(top, gitDir string) Runner {
	return Runner{dir: top, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + top}, config: distrustConfig(gitDir)}
}

func (r Runner) WithEnv(env ...string) Runner {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r Runner) WithConfig(config ...string) Runner {
	r.config = slices.Concat(r.config, config)
	return r
}

func InDir(dir string) Runner { return Runner{dir: dir} }

func (r Runner) Dir() string { return r.dir }

func (r Runner) WithDir(dir string) Runner {
	r.dir = dir
	return r
}

func (r Runner) WithInput(file *os.File) Runner {
	r.input = file
	return r
}

func (r Runner) WithoutPinnedConfig() Runner {
	r.unpinned = true
	return r
}

func (r Runner) WithoutExtraConfig() Runner {
	r.config = nil
	return r
}

func (r Runner) WithIndex(file string) Runner { return r.WithEnv("GIT_INDEX_FILE=" + file) }

func (r Runner) WithStdin(items []string, terminator string) Runner {
	r.stdin = strings.Join(items, terminator) + terminator
	return r
}

// Detached lets git finish even if we are ended. It holds lock until it has.
func (r Runner) Detached(lock *os.File) Runner {
	r.lock = lock
	return r
}

// Run is for a command whose output is of no use.
func (r Runner) Run(ctx context.Context, args ...string) error {
	return r.Write(ctx, nil, args...)
}

// Text gives the output without its last newline, also when git fails.
func (r Runner) Text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.Write(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (r Runner) Lines(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == '\n' }), err
}

// Records splits the output of a command that was given -z.
func (r Runner) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Resolve gives the object that a name stands for, or "" if there is none.
func (r Runner) Resolve(ctx context.Context, name string) (string, error) {
	id, err := r.Text(ctx, "rev-parse", "--verify", "--quiet", name)
	if ExitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// Settings gives the last value of each key of the config that matches a regular expression.
func (r Runner) Settings(ctx context.Context, keys string, options ...string) (map[string]string, error) {
	records, err := r.Records(ctx, slices.Concat([]string{"config", "-z"}, options, []string{"--get-regexp", keys})...)
	values := map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	if ExitedWith(err, 1) {
		return values, nil
	}
	return values, err
}

// Stream hands the output to read as it comes, and ends git when read returns.
func (r Runner) Stream(ctx context.Context, read func(io.Reader) error, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(r.Write(ctx, in, args...))
	}()
	err := read(out)
	cancel()
	_ = out.Close()
	<-done
	return err
}

func (r Runner) Write(ctx context.Context, stdout io.Writer, args ...string) error {
	var argv []string
	settings := r.config
	if !r.unpinned {
		settings = slices.Concat(pinnedConfig, settings)
	}
	for _, setting := range settings {
		argv = append(argv, "-c", setting)
	}
	if r.lock != nil {
		ctx = context.WithoutCancel(ctx)
	}
	var stderr tailBuffer
	collect := func() {}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), isBlockedVariable), pinnedEnv, r.env)
	if r.stdin != "" {
		cmd.Stdin = strings.NewReader(r.stdin)
	}
	if r.input != nil {
		cmd.Stdin = r.input
	}
	// In a session of its own git has no terminal to prompt on. SIGTERM, unlike
	// SIGKILL, lets it remove its lock files.
	cmd.SysProcAttr = childAttributes()
	if args[0] == "update-ref" || args[0] == "branch" || args[0] == "worktree" && args[1] == "remove" {
		// These are quick, and may outlive us: a signal at the wrong moment leaves a lock, or half a registration.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}
	if r.lock != nil {
		cmd.SysProcAttr, cmd.ExtraFiles = &syscall.SysProcAttr{Setsid: true}, []*os.File{r.lock}
		// With us gone, a warning into our pipe would kill it halfway.
		file, err := namelessFile()
		if err != nil {
			return err
		}
		defer file.Close()
		cmd.Stderr = file
		collect = func() { _, _ = io.Copy(&stderr, io.NewSectionReader(file, 0, math.MaxInt64)) }
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second

	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Run()
	collect()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return api.Invalid(CodeGitMissing, "git is not installed, or not on the PATH").
			WithHint("install git, then start Andon again")
	case cmd.Process == nil && r.dir != "" && !fsutil.Exists(r.dir):
		// Go reports a missing working folder as if git itself were missing.
		return api.Conflict(CodeRepoMissing, "the folder %s is gone", r.dir).
			WithHint("if the repository has moved, run `git worktree repair` in it; otherwise put the folder back")
	default:
		return &Error{command: args[0], Stderr: string(bytes.TrimSpace(stderr)), cause: err}
	}
}

// CommonDir returns the shared git folder of the repository in which the runner works.
func (r Runner) CommonDir() string {
	for _, variable := range slices.Backward(r.env) {
		if gitDir, ok := strings.CutPrefix(variable, "GIT_DIR="); ok {
			return layout.CommonDirOf(gitDir)
		}
	}
	return ""
}

// distrustConfig includes that file, if there is one.
func distrustConfig(gitDir string) []string {
	return []string{"include.path=" + filepath.Join(gitDir, layout.DistrustFile)}
}
