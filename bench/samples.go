package main

import (
	"fmt"
	"slices"
	"time"
)

// A trial runs the measured operation once, and returns how long it took.
type trial func() (time.Duration, error)

// samples are the durations of trials, in ascending order.
type samples []time.Duration

func (s samples) percentile(p int) time.Duration { return s[len(s)*p/100] }

// interleave takes n samples of each side, after a tenth as many to warm up. The sides alternate in going first,
// so that changes in load, and work left over from the previous trial, affect both equally.
func interleave(n int, andon, peer trial) (ours, theirs samples, _ error) {
	sides := []struct {
		name  string
		trial trial
		into  *samples
	}{{"andon", andon, &ours}, {"the peer", peer, &theirs}}
	for i := -max(n/10, 1); i < n; i++ {
		for _, side := range sides {
			took, err := side.trial()
			if err != nil {
				return nil, nil, fmt.Errorf("%s: %w", side.name, err)
			}
			if i >= 0 {
				*side.into = append(*side.into, took)
			}
		}
		slices.Reverse(sides)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	return ours, theirs, nil
}
