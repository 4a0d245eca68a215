package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// These are the error messages for a missing argument.
const (
	missingSessionMessage    = "name a session by its id, or the start of it; `andon ls` lists them"
	missingRaceMessage       = "name a race by its id, or the start of it; `andon race ls` lists them"
	missingWorkerMessage     = "name a worker; `andon workers` lists them"
	missingEscalationMessage = "name an escalation or its session by its id, or the start of it; `andon inbox` lists them"
)

// requiredArgs requires one argument for each of the error messages in ifMissing. If an argument is missing, it fails
// with that argument's message. An empty argument counts as missing, so that an unset shell variable does not select
// the only item there is.
func requiredArgs(ifMissing ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		for i, message := range ifMissing {
			if i >= len(args) || args[i] == "" {
				return usageError("%s", message)
			}
		}
		return nil
	}
}

// maxArgs allows up to n arguments.
func maxArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) <= n:
			return nil
		case !cmd.HasSubCommands():
			return usageError("%q is an argument too many for %s %s", args[n], cmd.Parent().CommandPath(), cmd.Use)
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return usageError("%s has no command %q; it has %s", cmd.CommandPath(), args[n], strings.Join(names, ", "))
	}
}

// exactArgs is like requiredArgs, but also rejects further arguments. With no messages, it allows no arguments.
func exactArgs(ifMissing ...string) cobra.PositionalArgs {
	return cobra.MatchAll(requiredArgs(ifMissing...), maxArgs(len(ifMissing)))
}

// oneOfValidArgs requires one of the command's ValidArgs.
func oneOfValidArgs(cmd *cobra.Command, args []string) error {
	words := strings.Join(cmd.ValidArgs, ", ")
	if len(args) > 0 && !slices.Contains(cmd.ValidArgs, args[0]) {
		return usageError("%q is not one of %s", args[0], words)
	}
	return exactArgs("give one of "+words)(cmd, args)
}

// optionalArgs allows no arguments at all, or arguments that pass check.
func optionalArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return check(cmd, args)
	}
}

// idsOrFlag accepts ids, or a flag that chooses the sessions, but not both.
func idsOrFlag(flag string, set *bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case !*set:
			return requiredArgs(missingSessionMessage)(cmd, args)
		case len(args) > 0:
			return usageError("%s chooses the sessions itself, so it takes no ids", flag)
		}
		return nil
	}
}

// splitAtDash separates a command's own arguments from the argv after --.
func splitAtDash(cmd *cobra.Command, args []string) (own, argv []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// suggestDoubleDash makes the error for an unknown flag suggest --. It is for commands whose text may start with a
// dash.
func suggestDoubleDash(cmd *cobra.Command) {
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return usageError("%w", err).
				WithHint("if it is not meant for andon, put -- before the text or the command")
		}
		return err
	})
}

// allowEmptyBeadFlag rewrites a --bead that has no value to --bead=. The flag library has optional values too, but they
// would forbid the form --bead ID.
func allowEmptyBeadFlag(args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "--bead" || arg == "--" })
	if at < 0 || args[at] == "--" || !slices.Contains(args[:at], "new") {
		return args
	}
	hasValue := at+1 < len(args) && !strings.HasPrefix(args[at+1], "-")
	if hasValue {
		return args
	}
	return slices.Concat(args[:at], []string{"--bead="}, args[at+1:])
}
