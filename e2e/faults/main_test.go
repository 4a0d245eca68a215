//go:build heavy && linux

// Package faults has one long test. It runs a cluster under load while it kills, pauses and disconnects
// the cores, the workers and the database. It needs root on Linux. Start reading at faults_linux_test.go.
package faults

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
