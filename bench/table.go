package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
)

// row is a line of the table of results. A row without a target explains the row above.
type row struct {
	name, andon, peer, ratio, target string
	met                              bool
}

// compare returns a row with Andon's figure, the peer's and their ratio. format is the format of one figure.
func compare(name, format string, andon, peer float64) comparison {
	ratio := andon / peer
	return comparison{row{name: name, andon: fmt.Sprintf(format, andon), peer: fmt.Sprintf(format, peer), ratio: fmt.Sprintf("%.2f×", ratio)}, ratio}
}

func compareTimes(name string, percentile int, andon, peer samples) comparison {
	milliseconds := func(s samples) float64 { return float64(s.percentile(percentile)) / float64(time.Millisecond) }
	return compare(name, "%.2f ms", milliseconds(andon), milliseconds(peer))
}

type comparison struct {
	row
	factor float64
}

func (c comparison) atMost(limit float64) row {
	c.target, c.met = fmt.Sprintf("at most %g×", limit), c.factor <= limit
	return c.row
}

func (c comparison) atMostOneIn(parts int) row {
	c.ratio, c.target, c.met = fmt.Sprintf("1/%.1f", 1/c.factor), fmt.Sprintf("at most 1/%d", parts), c.factor*float64(parts) <= 1
	return c.row
}

func (c comparison) atLeast(limit float64) row {
	c.target, c.met = fmt.Sprintf("at least %g×", limit), c.factor >= limit
	return c.row
}

// budget returns the row for a figure that has a limit and no peer.
func budget(name, unit string, figure, limit float64) row {
	return row{name: name, andon: fmt.Sprintf("%.2f%s", figure, unit), target: fmt.Sprintf("at most %g%s", limit, unit), met: figure <= limit}
}

// report prints the table, and fails if a target was missed.
func report(w io.Writer, rows []row) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	missed := 0
	fmt.Fprintln(table, "\nMEASURE\tANDON\tPEER\tRATIO\tTARGET\tRESULT")
	for _, r := range rows {
		var result string
		switch {
		case r.met:
			result = "met"
		case r.target != "":
			result = "MISSED"
			missed++
		}
		fmt.Fprintln(table, strings.Join([]string{r.name, r.andon, r.peer, r.ratio, r.target, result}, "\t"))
	}
	if err := table.Flush(); err != nil || missed == 0 {
		return err
	}
	return fmt.Errorf("targets missed: %d", missed)
}

// describeMachine returns the hardware, the load and the versions of the tools. It omits whatever it can't find
// out.
func describeMachine(ctx context.Context) string {
	facts := []string{runtime.GOOS + "/" + runtime.GOARCH, fmt.Sprintf("%d cores", runtime.NumCPU())}
	if cpus, _ := cpu.InfoWithContext(ctx); len(cpus) > 0 {
		facts = append(facts, cmp.Or(cpus[0].ModelName, cpus[0].VendorID))
	}
	if average, err := load.AvgWithContext(ctx); err == nil {
		facts = append(facts, fmt.Sprintf("load %.1f", average.Load1))
	}
	for _, command := range [][]string{{"tmux", "-V"}, {"git", "--version"}, {"ttyd", "--version"}} {
		if version, err := exec.CommandContext(ctx, command[0], command[1:]...).Output(); err == nil {
			facts = append(facts, strings.TrimSpace(string(version)))
		}
	}
	return strings.Join(append(facts, runtime.Version()), ", ")
}
