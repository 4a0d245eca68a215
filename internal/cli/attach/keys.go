package attach

import (
	"fmt"
	"strings"
)

// sessionKeys translates the key codes of the user's terminal into those of the session's terminal, which is tmux.
// A terminal writes each code in one piece, so a code is never split between two reads.
var sessionKeys = strings.NewReplacer(keyTranslations()...)

func keyTranslations() []string {
	const home, end = "\x1b[1~", "\x1b[4~"
	pairs := []string{
		// xterm and those like it, in both cursor key modes.
		"\x1b[H", home, "\x1bOH", home, "\x1b[F", end, "\x1bOF", end,
		// Shift+Enter, where a terminal distinguishes it from Enter. Agents take Ctrl+J as a new line.
		"\x1b[27;2;13~", "\n", "\x1b[13;2u", "\n",
		// rxvt.
		"\x1b[7~", home, "\x1b[8~", end,
	}
	// F1 to F4 in rxvt and PuTTY, and F1 to F5 on the Linux console.
	for i, final := range "PQRS" {
		code := "\x1bO" + string(final)
		pairs = append(pairs, fmt.Sprintf("\x1b[%d~", 11+i), code, fmt.Sprintf("\x1b[[%c", 'A'+i), code)
	}
	pairs = append(pairs, "\x1b[[E", "\x1b[15~")
	// rxvt's arrows with Shift and with Ctrl.
	for _, final := range "ABCD" {
		lower := strings.ToLower(string(final))
		pairs = append(pairs, "\x1b["+lower, "\x1b[1;2"+string(final), "\x1bO"+lower, "\x1b[1;5"+string(final))
	}
	// rxvt's editing keys with Shift, Ctrl and both.
	for suffix, modifiers := range map[string]int{"$": 2, "^": 5, "@": 6} {
		for key, format := range map[string]string{"2": "2;%d~", "3": "3;%d~", "5": "5;%d~", "6": "6;%d~", "7": "1;%dH", "8": "1;%dF"} {
			pairs = append(pairs, "\x1b["+key+suffix, "\x1b["+fmt.Sprintf(format, modifiers))
		}
	}
	return pairs
}
