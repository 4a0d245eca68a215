package api

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// PasteEnd is the sequence that closes a bracketed paste.
const PasteEnd = "\x1b[201~"

var (
	// keyName matches only the keys that every terminal can encode.
	// For any other name, tmux would type the name as text.
	keyName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:BTab|(?:M-)?(?:[!-~]|C-[a-zA-Z@[\\\]^_]|Enter|Escape|Tab|BSpace|(?:C-)?Space)|C-M-[a-z]|` +
			`(?:[CMS]-){0,3}(?:F[1-9]|F1[0-2]|Up|Down|Left|Right|Home|End|PageUp|PageDown|PPage|NPage|Insert|IC|Delete|DC))$`)
	})
	signalNames = []string{
		"SIGINT", "SIGTERM", "SIGKILL", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2",
		"SIGTSTP", "SIGSTOP", "SIGCONT", "SIGWINCH",
	}
)

// Validate returns an error for an input that can't be sent to a terminal as intended.
func (in Input) Validate() error {
	switch {
	case in.Keys == "":
		return Invalid(CodeEmptyInput, "keys is empty")
	case len(in.Keys) > MaxText:
		return TooLarge("the input has %d bytes, and the limit is %d", len(in.Keys), MaxText).WithHint("send it in parts")
	}
	switch in.Mode {
	case InputLiteral, InputPaste:
		return nil
	case InputKeys:
		return validateKeyNames(in.KeyNames())
	case InputSignal:
		if !slices.Contains(signalNames, in.Keys) {
			return Invalid(CodeUnknownSignal, "%.40q is not a signal that can be sent", in.Keys).
				WithHint("use one of %s", strings.Join(signalNames, ", "))
		}
		return nil
	}
	return Invalid(CodeUnknownMode, "%q is not an input mode", in.Mode).WithHint("use literal, keys, signal or paste")
}

// KeyNames returns the key names of an input in keys mode.
func (in Input) KeyNames() []string { return strings.Fields(in.Keys) }

// MaxKeys is how many key names one input may have.
const MaxKeys = 1000

// ErrInputUncertain is the answer to a repeated input, when it is not known whether the first attempt
// reached the terminal.
var ErrInputUncertain = Conflict(CodeInputUncertain, "this input may have been typed already, so it was not typed again").
	WithHint("look at the terminal; if the input is missing, send it as a new one")

func validateKeyNames(names []string) error {
	if len(names) == 0 {
		return Invalid(CodeEmptyInput, "keys names no key").WithHint("the space bar is Space")
	}
	if len(names) > MaxKeys {
		return TooLarge("the input names %d keys, and the limit is %d", len(names), MaxKeys).WithHint("send text in literal mode")
	}
	for _, name := range names {
		if !keyName().MatchString(name) {
			return Invalid(CodeUnknownKey, "%.40q is not the name of a key", name).
				WithHint("names look like Enter, Up, F5, C-c or M-x; send text in literal mode")
		}
	}
	return nil
}
