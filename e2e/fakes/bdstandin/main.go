// Bdstandin stands in for bd, the beads issue tracker, which is slow to build and to run.
// It has only the commands that Andon and its tests use. The tests in e2e/beads run on both
// programs, which keeps this one accurate. Put it on PATH under the name bd.
//
//	bd init -p PREFIX [--stealth]
//	bd create TITLE [--id ID] [-d TEXT] [-p N] [-t TYPE] [-l LABELS] [--deps IDS] [--silent]
//	bd import FILE.jsonl
//
// Three files in .beads/embeddeddolt are for tests, and the real bd does not have them:
//
//	locked  while it exists, every call fails as if the database were locked
//	slow    while it exists, every call waits
//	calls   each call appends its arguments to it when the call begins
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
)

var (
	actor      = pflag.String("actor", os.Getenv("BEADS_ACTOR"), "")
	newID      = pflag.String("id", "", "")
	priority   = pflag.StringP("priority", "p", "2", "or, for init, the prefix")
	kind       = pflag.StringP("type", "t", "task", "")
	text       = pflag.StringP("description", "d", "", "")
	design     = pflag.String("design", "", "")
	acceptance = pflag.String("acceptance", "", "")
	labels     = pflag.StringSliceP("labels", "l", nil, "")
	deps       = pflag.StringSlice("deps", nil, "")
	status     = pflag.StringP("status", "s", "", "")
	reason     = pflag.StringP("reason", "r", "Closed", "")
	ifAssignee = pflag.String("if-assignee", "", "")
	limit      = pflag.IntP("limit", "n", 50, "")
	all        = pflag.Bool("all", false, "")
	claim      = pflag.Bool("claim", false, "")
	force      = pflag.BoolP("force", "f", false, "")
	silent     = pflag.Bool("silent", false, "")
	stealth    = pflag.Bool("stealth", false, "")

	now = time.Now().UTC().Truncate(time.Second)
)

func main() {
	for _, ignored := range []string{"json", "brief", "events", "include-gates", "non-interactive", "skip-agents", "skip-hooks"} {
		pflag.Bool(ignored, false, "")
	}
	pflag.BoolP("quiet", "q", false, "")
	pflag.Parse()
	if *actor == "" {
		*actor, _ = git("config", "user.name")
	}
	if err := run(pflag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(command string) error {
	switch command {
	case "version":
		fmt.Println("bd version 1.3.0 (stand-in)")
		return nil
	case "init":
		return initialize(*priority)
	}
	db, err := open()
	if err != nil {
		return err
	}
	if read := reads[command]; read != nil {
		return read(db)
	}
	write := writes[command]
	if write == nil {
		return fmt.Errorf("the stand-in for bd has no command %q", command)
	}
	result, err := write(db)
	if err == nil {
		err = db.save()
	}
	if err != nil {
		return err
	}
	if made, ok := result.(*issue); ok && *silent {
		fmt.Println(made.ID)
		return nil
	}
	return emit(result)
}

func emit(value any) error { return json.NewEncoder(os.Stdout).Encode(value) }
