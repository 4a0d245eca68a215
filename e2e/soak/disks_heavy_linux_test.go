//go:build heavy

package soak_test

import "testing"

func TestRandomKillsAndFullDisksCauseNoLossDuplicateOrLeak(t *testing.T) { soak(t, true) }
