package cli

import (
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set with -ldflags "-X github.com/andon/andon/internal/cli.release=v1.2.3".
var release string

// version returns the release, or else the version that go build or go install recorded in the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  andon version",
		Args:    exactArgs(),
		RunE: a.run(func(context.Context, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				a.out.PrintJSON(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
				return nil
			}
			a.out.Printf("andon %s (%s, %s)", version(), runtime.Version(), platform)
			return nil
		}),
	}
}
