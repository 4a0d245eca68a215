package session

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/andon/andon/api"
)

// maxAuditedKeys limits the control keys that the audit of one input lists.
const maxAuditedKeys = 32

// Audit returns the audit record of an input. It leaves out the text, because people type passwords into terminals.
func Audit(input api.Input) api.InputSent {
	audit := api.InputSent{Mode: input.Mode, Length: len(input.Keys)}
	addControlKey := func(key string) {
		if len(audit.Control) < maxAuditedKeys {
			audit.Control = append(audit.Control, key)
		}
	}
	switch input.Mode {
	case api.InputSignal:
		addControlKey(input.Keys)
	case api.InputKeys:
		for _, name := range input.KeyNames() {
			if !typesText(name) {
				addControlKey(name)
			}
		}
	case api.InputLiteral:
		for _, key := range controlKey.FindAllString(input.Keys, maxAuditedKeys) {
			addControlKey(controlName(key))
		}
	case api.InputPaste:
	}
	return audit
}

// typesText reports whether a key name stands for a character, shifted or not.
func typesText(name string) bool {
	name = strings.ReplaceAll(name, "S-", "")
	return len(name) <= 1 || name == "Space"
}

// controlKey matches an arrow key or a control character.
var controlKey = regexp.MustCompile(`\x1b[[O][A-D]|[\x00-\x1f\x7f]`)

var controlNames = map[string]string{
	"\r": "Enter", "\n": "Enter", "\t": "Tab", "\x7f": "BSpace", "\x1b": "Escape",
	"\x1b[A": "Up", "\x1b[B": "Down", "\x1b[C": "Right", "\x1b[D": "Left",
	"\x1bOA": "Up", "\x1bOB": "Down", "\x1bOC": "Right", "\x1bOD": "Left",
}

func controlName(key string) string {
	if name, ok := controlNames[key]; ok {
		return name
	}
	return "C-" + string(unicode.ToLower(rune(key[0]+'@')))
}
