// Package workmodel_test checks what a session's work is, with random sequences
// of edits, git commands and Andon's own operations on real repositories.
//
// An oracle that shares no code with the product says what each landing may do.
// A failure prints its seed and steps. To repeat and shorten one:
//
//	go test ./e2e/workmodel -seed 17 -sequences 1 -shrink
package workmodel_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/e2e/harness"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; each later one has the next")
	sequences = flag.Uint64("sequences", 15, "how many sequences to run")
	length    = flag.Int("steps", 20, "the most steps that a sequence has; the shortest have a third as many")
	shrinks   = flag.Bool("shrink", false, "shorten the first failure of each kind, by running it again with fewer steps")
)

// sequencesPerCore splits a long run into parts that can run in parallel.
const sequencesPerCore = 100

func TestMain(m *testing.M) { harness.Main(m) }

func TestOnlyASessionsOwnWorkLandsAsPreviewedAndNoneIsLost(t *testing.T) {
	end := *firstSeed + *sequences
	for first := *firstSeed; first < end; first += sequencesPerCore {
		last := min(first+sequencesPerCore, end) - 1
		t.Run(fmt.Sprintf("seeds %d to %d", first, last), func(t *testing.T) { runSeeds(t, first, last) })
	}
}

func runSeeds(t *testing.T, first, last uint64) {
	t.Helper()
	a := harness.Start(t)
	template := makeTemplate(a)
	counts := map[string]int{}
	seen := map[string]bool{}
	for seed := first; seed <= last; seed++ {
		steps := generate(seed, *length)
		failed := runSequence(a, template, steps, counts)
		if failed == nil {
			continue
		}
		if *shrinks && !seen[failed.kind] {
			failed = shrink(steps, failed, func(fewer []step) *failure { return runSequence(a, template, fewer, map[string]int{}) })
		}
		seen[failed.kind] = true
		t.Errorf("seed %d: %v", seed, failed)
	}
	t.Log(counts)
	if last-first >= 10 {
		assert.Positive(t, counts["landed"], "the sequences must reach a successful landing")
	}
}
