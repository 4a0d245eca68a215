package hooks

import "github.com/andon/andon/internal/lib/lazyregexp"

// A message that starts with a slash may be a command for the agent's interface, or prose such as
// "/login is broken". These patterns tell the two apart for the commands that agents have in common.
var (
	slashCommand = lazyregexp.New(`^/[\w:-]+(\s|$)`)
	// commandWithArguments matches a command that can be followed by free text.
	commandWithArguments = lazyregexp.New(`^/(add-dir|btw|compact|effort|goal|loop|model|plan|rename|resume|review)$`)
	// proseAfterCommand matches a built-in command that is followed by more words than it takes.
	proseAfterCommand = lazyregexp.New(`^/(agents|apps|clear|context|cost|diff|doctor|exit|help|hooks|ide|init|keybindings|login|logout|memory|` +
		`new|permissions|quit|release-notes|reset|rewind|settings|skills|stats|status|tasks|upgrade|usage|vim)\s+\S|` +
		`^/(add-dir|config|copy|effort|export|fast|model|resume|theme)\s+[^\s=]+\s+\S`)
	// withSubcommand matches a command that takes a subcommand, followed by two or more words.
	withSubcommand = lazyregexp.New(`^/(mcp|plugins?|sandbox)\s+(\S+)\s+\S`)
	subcommand     = lazyregexp.New(`^(-.*|add|configure|disable|enable|exclude|i|install|list|login|logout|market|marketplace|` +
		`reconnect|remove|uninstall|update|validate)$`)
	// exitWord matches a message that would end the agent, although it has no slash.
	exitWord    = lazyregexp.New(`^\s*(exit|quit|:w?q!?)\s*$`)
	exitCommand = lazyregexp.New(`^/(exit|quit)$`)
	// unknownCommandNotice matches what an agent shows for a command that it does not have.
	unknownCommandNotice = lazyregexp.New(`(?:Unknown (?:slash )?(?:command|skill): |Unrecognized command ')/?([\w:-]+)`)
)

// isProse reports whether a message starts with a built-in command that can't take the words after it.
func isProse(message string, dialect Dialect) bool {
	if match := withSubcommand().FindStringSubmatch(message); match != nil {
		return !subcommand().MatchString(match[2])
	}
	return proseAfterCommand().MatchString(message) || dialect.IsProse(message)
}
