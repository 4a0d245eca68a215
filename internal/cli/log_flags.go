package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

// logFlags are the logging flags of serve and worker.
type logFlags struct{ format, level string }

func addLogFlags(cmd *cobra.Command) *logFlags {
	var flags logFlags
	cmd.Flags().StringVar(&flags.format, "log-format", "text", "text or json, on stderr")
	cmd.Flags().StringVar(&flags.level, "log-level", "info", "debug, info, warn or error")
	return &flags
}

func setUpLogs(flags *logFlags) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(flags.level)); err != nil {
		return usageError("--log-level takes debug, info, warn or error, and not %q", flags.level)
	}
	options := &slog.HandlerOptions{Level: level}
	switch flags.format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
	default:
		return usageError("--log-format takes text or json, and not %q", flags.format)
	}
	return nil
}
