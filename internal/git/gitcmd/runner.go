// Package gitcmd runs git commands and parses their output. It knows nothing about sessions.
//
// Start with [Runner]. It runs git without the user's hooks, without prompts, and with a fixed ("pinned") value for
// every setting that could change the output. The functions that take a Runner wrap common plumbing commands.
// [Explain] turns a failed command into an error for the user.
//
// The package runs in the worker, and in the bridge, which is the process that keeps the connection to a sandbox.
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

// killDelay is how long a cancelled git has to exit after SIGTERM, before it is killed.
const killDelay = 5 * time.Second

// Runner runs git commands in one folder. It is a value: the With methods return a changed copy.
// The zero value runs git in the current folder.
type Runner struct {
	dir      string
	env      []string
	config   []string
	stdin    string
	input    *os.File // replaces stdin if it is set
	lock     *os.File // set by Detached
	unpinned bool     // set by WithoutPinnedConfig
}

// InDir returns a Runner that works in dir, and lets git search for the repository from there.
func InDir(dir string) Runner { return Runner{dir: dir} }

// InRepo returns a Runner for a git folder, for commands that need no checked-out files.
func InRepo(gitDir string) Runner { return InCheckout(gitDir, gitDir) }

// InCheckout returns a Runner for the files in top and the given git folder. Git does not search for a repository.
func InCheckout(top, gitDir string) Runner {
	return Runner{dir: top, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + top}, config: distrustConfig(gitDir)}
}

// distrustConfig returns the setting that includes layout.DistrustFile. Git ignores it if there is no such file.
func distrustConfig(gitDir string) []string {
	return []string{"include.path=" + filepath.Join(gitDir, layout.DistrustFile)}
}

// Dir returns the folder in which git runs.
func (r Runner) Dir() string { return r.dir }

// CommonDir returns the git folder that all of the repository's checkouts share. It returns "" for a Runner from
// InDir.
func (r Runner) CommonDir() string {
	for _, variable := range slices.Backward(r.env) {
		if gitDir, ok := strings.CutPrefix(variable, "GIT_DIR="); ok {
			return layout.CommonDirOf(gitDir)
		}
	}
	return ""
}

// WithDir changes the folder in which git runs, and nothing else.
func (r Runner) WithDir(dir string) Runner {
	r.dir = dir
	return r
}

// WithEnv adds environment variables, each written as NAME=value.
func (r Runner) WithEnv(env ...string) Runner {
	r.env = slices.Concat(r.env, env)
	return r
}

// WithConfig adds git settings, each written as key=value. They override the pinned settings.
func (r Runner) WithConfig(config ...string) Runner {
	r.config = slices.Concat(r.config, config)
	return r
}

// WithInput makes git read its standard input from a file.
func (r Runner) WithInput(file *os.File) Runner {
	r.input = file
	return r
}

// WithoutPinnedConfig leaves out the pinned settings. Use it only to read the user's own values of those settings.
func (r Runner) WithoutPinnedConfig() Runner {
	r.unpinned = true
	return r
}

// WithoutExtraConfig drops the settings that WithConfig, InRepo or InCheckout added.
func (r Runner) WithoutExtraConfig() Runner {
	r.config = nil
	return r
}

// WithIndex makes git use another index file.
func (r Runner) WithIndex(file string) Runner { return r.WithEnv("GIT_INDEX_FILE=" + file) }

// WithStdin sends items to git's standard input, each followed by the terminator.
func (r Runner) WithStdin(items []string, terminator string) Runner {
	r.stdin = strings.Join(items, terminator) + terminator
	return r
}

// Detached lets git finish even if the context or this process ends. Git inherits the lock file, so a lock on that
// file is held until git exits.
func (r Runner) Detached(lock *os.File) Runner {
	r.lock = lock
	return r
}

// Run runs a command and discards its output.
func (r Runner) Run(ctx context.Context, args ...string) error {
	return r.Write(ctx, nil, args...)
}

// Text returns a command's output without the final newline. It returns the output even if the command fails.
func (r Runner) Text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.Write(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Lines returns the non-empty lines of a command's output.
func (r Runner) Lines(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == '\n' }), err
}

// Records returns the non-empty, NUL-separated records of a command that was given -z.
func (r Runner) Records(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.Text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// Resolve returns the id of the object that a name refers to, or "" if there is none.
func (r Runner) Resolve(ctx context.Context, name string) (string, error) {
	id, err := r.Text(ctx, "rev-parse", "--verify", "--quiet", name)
	if ExitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// Settings returns the last value of each config key that matches a regular expression.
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

// Stream passes a command's output to read as it arrives, and stops git when read returns.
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

// Write runs a command and sends its output to stdout, which may be nil. If git fails, the error is an *Error.
func (r Runner) Write(ctx context.Context, stdout io.Writer, args ...string) error {
	if r.lock != nil {
		ctx = context.WithoutCancel(ctx)
	}
	var stderr tailBuffer
	cmd := r.command(ctx, args)
	cmd.Stdout = stdout
	cmd.Stderr = &stderr

	var stderrFile *os.File
	if r.lock != nil {
		// A pipe breaks when this process ends, and git's next warning would then kill git halfway.
		file, err := namelessFile()
		if err != nil {
			return err
		}
		defer file.Close()
		stderrFile = file
		cmd.Stderr = file
	}

	// Linux sends the parent-death signal when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cmd.Run()
	if stderrFile != nil {
		_, _ = io.Copy(&stderr, io.NewSectionReader(stderrFile, 0, math.MaxInt64))
	}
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

// command prepares the git process, apart from its output.
func (r Runner) command(ctx context.Context, args []string) *exec.Cmd {
	settings := r.config
	if !r.unpinned {
		settings = slices.Concat(pinnedConfig, settings)
	}
	var argv []string
	for _, setting := range settings {
		argv = append(argv, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), isBlockedVariable), pinnedEnv, r.env)
	if r.stdin != "" {
		cmd.Stdin = strings.NewReader(r.stdin)
	}
	if r.input != nil {
		cmd.Stdin = r.input
	}

	// Git always gets a Unix session of its own, so that it has no terminal to prompt on.
	cmd.SysProcAttr = childAttributes()
	if r.lock != nil || mustFinish(args) {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no signal when this process ends
	}
	if r.lock != nil {
		cmd.ExtraFiles = []*os.File{r.lock}
	}
	// SIGTERM, unlike SIGKILL, lets git remove its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = killDelay
	return cmd
}

// mustFinish reports whether a command should keep running if this process ends. These commands are quick,
// and a signal at the wrong moment would leave a lock file or a partly deleted worktree registration.
func mustFinish(args []string) bool {
	return args[0] == "update-ref" || args[0] == "branch" || args[0] == "worktree" && args[1] == "remove"
}
