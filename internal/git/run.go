package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
)

// pinnedConfig overrides the settings that would run the user's programs, write
// where we only read, or change what git reports.
var pinnedConfig = []string{
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false", // newer gits also find hooks in the config
	"hook.post-index-change.enabled=false",
	"hook.post-checkout.enabled=false",
	"core.fsmonitor=false",
	"core.untrackedCache=false",
	"core.splitIndex=false",
	"core.ignoreStat=false",
	"core.checkStat=default",
	"core.trustctime=true",
	"core.safecrlf=false",
	"core.quotePath=false",
	"core.abbrev=12",
	"core.warnAmbiguousRefs=false",
	"core.logAllRefUpdates=true",
	"core.filesRefLockTimeout=2000", // a command of our last life may be finishing
	"reftable.lockTimeout=5000",     // all the refs of a reftable share one lock
	"core.bigFileThreshold=64m",     // larger files count as binary, which bounds git's memory
	"index.sparse=false",
	"diff.orderFile=" + os.DevNull,
	"diff.suppressBlankEmpty=false",
	"status.renameLimit=" + renameLimit,
	"status.showUntrackedFiles=all", // for the status that git runs inside a submodule
	"submodule.recurse=false",
	"worktree.useRelativePaths=false", // would rewrite the repository's config
	"log.showSignature=false",
	"i18n.logOutputEncoding=UTF-8",
	"i18n.commitEncoding=UTF-8",
	"color.ui=false",
	"gc.auto=0",
	"maintenance.auto=false",
}

// durable makes a commit last before any ref names it.
var durable = []string{"core.fsync=objects,reference", "core.fsyncMethod=batch"}

var pinnedEnv = []string{
	"LC_ALL=C",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_ASKPASS=",
	"SSH_ASKPASS_REQUIRE=never",
	"GCM_INTERACTIVE=never",
	"GIT_AUTHOR_NAME=Andon",
	"GIT_AUTHOR_EMAIL=andon@localhost",
	"GIT_COMMITTER_NAME=Andon",
	"GIT_COMMITTER_EMAIL=andon@localhost",
}

// inheritedEnv has the prefixes of the only GIT_ variables that reach git: those
// that find its programs and settings, and those that a filter needs to download.
var inheritedEnv = []string{"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_LFS_", "GIT_SSH", "GIT_SSL_"}

// runner runs git in one place. Its methods return changed copies.
type runner struct {
	dir    string
	env    []string
	config []string
	stdin  string
	input  *os.File // in place of stdin
	lock   *os.File // see outliving

	// unpinned leaves out pinnedConfig, for a command that only reads the user's settings.
	unpinned bool
}

// inRepo runs git on a git folder, with no search for one.
func inRepo(gitDir string) runner { return inCheckout(gitDir, gitDir) }

// inCheckout runs git on the files in top, with no search for a git folder.
func inCheckout(top, gitDir string) runner {
	return runner{dir: top, env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + top}, config: distrustConfig(gitDir)}
}

func (r runner) withEnv(env ...string) runner {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r runner) withConfig(config ...string) runner {
	r.config = slices.Concat(r.config, config)
	return r
}

func inDir(dir string) runner { return runner{dir: dir} }

func (r runner) Dir() string { return r.dir }

func (r runner) withDir(dir string) runner {
	r.dir = dir
	return r
}

func (r runner) withInput(file *os.File) runner {
	r.input = file
	return r
}

func (r runner) withoutPinnedConfig() runner {
	r.unpinned = true
	return r
}

func (r runner) withoutExtraConfig() runner {
	r.config = nil
	return r
}

func (r runner) withIndex(file string) runner { return r.withEnv("GIT_INDEX_FILE=" + file) }

func (r runner) withStdin(items []string, terminator string) runner {
	r.stdin = strings.Join(items, terminator) + terminator
	return r
}

// outliving lets git finish even if we are ended. It holds lock until it has.
func (r runner) outliving(lock *os.File) runner {
	r.lock = lock
	return r
}

// run is for a command whose output is of no use.
func (r runner) run(ctx context.Context, args ...string) error {
	return r.write(ctx, nil, args...)
}

// text gives the output without its last newline, also when git fails.
func (r runner) text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.write(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (r runner) lines(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == '\n' }), err
}

// records splits the output of a command that was given -z.
func (r runner) records(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.text(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// resolve gives the object that a name stands for, or "" if there is none.
func (r runner) resolve(ctx context.Context, name string) (string, error) {
	id, err := r.text(ctx, "rev-parse", "--verify", "--quiet", name)
	if exitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// settings gives the last value of each key of the config that matches a regular expression.
func (r runner) settings(ctx context.Context, keys string, options ...string) (map[string]string, error) {
	records, err := r.records(ctx, slices.Concat([]string{"config", "-z"}, options, []string{"--get-regexp", keys})...)
	values := map[string]string{}
	for _, record := range records {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	if exitedWith(err, 1) {
		return values, nil
	}
	return values, err
}

// stream hands the output to read as it comes, and ends git when read returns.
func (r runner) stream(ctx context.Context, read func(io.Reader) error, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(r.write(ctx, in, args...))
	}()
	err := read(out)
	cancel()
	_ = out.Close()
	<-done
	return err
}

func (r runner) write(ctx context.Context, stdout io.Writer, args ...string) error {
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
	var stderr tail
	collect := func() {}
	cmd := exec.CommandContext(ctx, "git", append(argv, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.dir, stdout, &stderr
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), steersGit), pinnedEnv, r.env)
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
		return api.Invalid(codeGitMissing, "git is not installed, or not on the PATH").
			WithHint("install git, then start Andon again")
	case cmd.Process == nil && r.dir != "" && !exists(r.dir):
		// Go reports a missing working folder as if git itself were missing.
		return api.Conflict(codeRepoMissing, "the folder %s is gone", r.dir).
			WithHint("if the repository has moved, run `git worktree repair` in it; otherwise put the folder back")
	default:
		return &failure{command: args[0], stderr: string(bytes.TrimSpace(stderr)), cause: err}
	}
}

func steersGit(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") &&
		!slices.ContainsFunc(inheritedEnv, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// failure is a git command that did not succeed.
type failure struct {
	command, stderr string
	cause           error
}

func (f *failure) Unwrap() error { return f.cause }

func (f *failure) Error() string {
	if f.stderr == "" {
		return fmt.Sprintf("git %s: %v", f.command, f.cause)
	}
	return fmt.Sprintf("git %s: %s", f.command, strings.Join(strings.Fields(f.stderr), " "))
}

func exitedWith(err error, code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == code
}

// tail keeps the end of what is written to it, where git gives its reason.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-keep):]
	return len(p), nil
}
