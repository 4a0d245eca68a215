// Bench measures Andon and a comparable peer in the same run, and reports whether each target is met. It is a
// separate program and not part of andon. Start with the list in measures; README.md has the method of each.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/andon/andon/api"
)

// A measure is one benchmark. It runs in its own workspace, and returns rows for the table of results.
type measure struct {
	name string
	run  func(context.Context, *workspace, options) ([]row, error)
}

var measures = []measure{
	{"echo", measureEcho},
	{"crowd", measureCrowdedEcho},
	{"output", measureOutput},
	{"opencode", measureAgainstOpenCode},
	{"append", measureAppend},
	{"create", measureCreate},
	{"idle", measureIdle},
	{"turn", measureTurn},
	{"structured", measureStructured},
	{"streaming", measureStreaming},
	{"git", measureGit},
	{"forecast", measureForecast},
	{"docker", measureDocker},
	{"kubernetes", measureKubernetes},
	{"remote", measureRemoteEcho},
	{"placement", measurePlacement},
	{"append-postgres", measureAppendOnPostgres},
	{"log", measureLongLog},
	{"log-postgres", measureLongLogOnPostgres},
	{"checkpoint", measureCheckpoint},
	{"seek", measureSeek},
}

const (
	codeBadUsage    = "bad_usage"
	codeNeedsLinux  = "needs_linux"
	codeCannotStart = "cannot_start"
)

// linuxOnly returns the error of a measure that needs a figure which only Linux provides.
func linuxOnly(figure string) error {
	return api.Failure(codeNeedsLinux, "%s can be read only on Linux", figure).WithHint("pick the other measures with -only")
}

type options struct {
	andon, dir, only, profile       string
	keys, rounds, creates, sessions int
	turns, agents, files, reads     int
	crowd                           int
	window                          time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.only, "only", "", "run only these `measures`, split by commas: "+strings.Join(measureNames(), ", "))
	flag.StringVar(&o.andon, "andon", "bin/andon", "the `binary` to measure")
	flag.StringVar(&o.dir, "dir", os.TempDir(), "work under this `folder`, whose disk takes the commits")
	flag.StringVar(&o.profile, "cpuprofile", "", "write a profile of this process, which holds the core during append, to a `file`")
	flag.IntVar(&o.keys, "keys", 1000, "echo: keys for each side")
	flag.IntVar(&o.rounds, "rounds", 11, "append: rounds for each side")
	flag.IntVar(&o.creates, "creates", 21, "create: sessions for each side; opencode makes five times as many")
	flag.IntVar(&o.sessions, "sessions", 1000, "idle: sessions")
	flag.IntVar(&o.crowd, "crowd", 200, "crowd: sessions, of which a tenth print")
	flag.DurationVar(&o.window, "window", 30*time.Second, "idle, forecast: how long to count CPU time for")
	flag.IntVar(&o.turns, "turns", 31, "turn: turns for each side")
	flag.IntVar(&o.agents, "agents", 50, "structured, streaming: sessions of Pi, which takes over 100 MiB each")
	flag.IntVar(&o.files, "files", 50000, "git: files in the repository")
	flag.IntVar(&o.reads, "reads", 31, "git: samples for each side")
	flag.Parse()

	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	chosen, err := o.chosen()
	if err != nil {
		return err
	}
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	fmt.Println(describeMachine(ctx))
	var rows []row
	for _, m := range chosen {
		fmt.Fprintf(os.Stderr, "measuring %s\n", m.name)
		got, failure := m.inWorkspace(ctx, o)
		rows = append(rows, got...)
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(err, report(os.Stdout, rows))
}

func (m measure) inWorkspace(ctx context.Context, o options) (_ []row, err error) {
	// The timeout is generous, so that a loaded machine does not reach it unless one side hangs.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute+o.window)
	defer cancel()
	ws, err := newWorkspace(o.dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, ws.close()) }()
	return m.run(ctx, ws, o)
}

func (o options) chosen() (chosen []measure, _ error) {
	switch {
	case flag.NArg() > 0:
		return nil, api.Failure(codeBadUsage, "%q is not a flag", flag.Arg(0)).WithHint("pick measures with -only")
	case min(o.keys, o.crowd, o.rounds, o.creates, o.sessions, o.turns, o.agents, o.files, o.reads) < 1 || o.window <= 0:
		return nil, errors.New("every count, and the window, must be above zero")
	case o.only == "":
		return measures, nil
	}
	for name := range strings.SplitSeq(o.only, ",") {
		at := slices.Index(measureNames(), name)
		if at < 0 {
			return nil, api.Failure(codeBadUsage, "there is no measure %q", name).WithHint("choose from %s", strings.Join(measureNames(), ", "))
		}
		chosen = append(chosen, measures[at])
	}
	return chosen, nil
}

func measureNames() (names []string) {
	for _, m := range measures {
		names = append(names, m.name)
	}
	return names
}
