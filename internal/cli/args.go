package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// What a command asks for when an argument is missing.
const (
	needSession    = "name a session by its id, or the start of it; `andon ls` lists them"
	needRace       = "name a race by its id, or the start of it; `andon race ls` lists them"
	needWorker     = "name a worker; `andon workers` lists them"
	needEscalation = "name an escalation or its session by its id, or the start of it; `andon inbox` lists them"
)

// atLeast wants an argument for each request. An empty one does not count,
// since an unset shell variable must not pick the only thing there is.
func atLeast(requests ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, request := range requests {
			if i >= len(args) || args[i] == "" {
				return usageError(request)
			}
		}
		return nil
	}
}

func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) <= n:
			return nil
		case !cmd.HasSubCommands():
			return usageError(fmt.Sprintf("%q is an argument too many for %s %s", args[n], cmd.Parent().CommandPath(), cmd.Use))
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return usageError(fmt.Sprintf("%s has no command %q; it has %s", cmd.CommandPath(), args[n], strings.Join(names, ", ")))
	}
}

func exactly(requests ...string) cobra.PositionalArgs {
	return cobra.MatchAll(atLeast(requests...), atMost(len(requests)))
}

// oneOf wants one of the command's ValidArgs.
func oneOf(cmd *cobra.Command, args []string) error {
	words := strings.Join(cmd.ValidArgs, ", ")
	if len(args) > 0 && !slices.Contains(cmd.ValidArgs, args[0]) {
		return usageError(fmt.Sprintf("%q is not one of %s", args[0], words))
	}
	return exactly("give one of "+words)(cmd, args)
}

func optional(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return check(cmd, args)
	}
}

// idsOr accepts ids, or a flag that chooses the sessions, but not both.
func idsOr(flag string, set *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case !*set:
			return atLeast(needSession)(cmd, args)
		case len(args) > 0:
			return usageError(flag + " chooses the sessions itself, so it takes no ids")
		}
		return nil
	}
}

// splitAtDash parts a command's own arguments from the argv after --.
func splitAtDash(cmd *cobra.Command, args []string) (own, argv []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// hintAtDoubleDash is for a command whose text or argv may look like flags.
func hintAtDoubleDash(cmd *cobra.Command) {
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fmt.Errorf("%w\nif it is not meant for andon, put -- before the text or the command", err)
		}
		return err
	})
}

// allowBareBead lets --bead go without a value. The flag library's own way to do that would forbid --bead ID.
func allowBareBead(args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "--bead" || arg == "--" })
	if at < 0 || args[at] == "--" || !slices.Contains(args[:at], "new") || at+1 < len(args) && !strings.HasPrefix(args[at+1], "-") {
		return args
	}
	return slices.Concat(args[:at], []string{"--bead="}, args[at+1:])
}
