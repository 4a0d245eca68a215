package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/cli"
)

func TestTheReferenceIsUpToDateOnAnyMachine(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	committed, err := os.ReadFile("../../../docs/reference/cli.md")
	require.NoError(t, err)

	require.Equal(t, string(committed), reference(cli.Commands()), "run make generate")
}
