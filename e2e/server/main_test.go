// Package server tests the core's interfaces: HTTP, event streams, JSON-RPC and MCP,
// with their idempotency keys, size limits and memory limits.
package server

import (
	"testing"

	"github.com/andon/andon/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
