//go:build heavy

package soak_test

import "testing"

func TestFullDisksAndKillsAtRandomMomentsLoseDoubleAndLeakNothing(t *testing.T) { soak(t, true) }
