package cli

import "github.com/spf13/cobra"

// helpTopics returns the help that concerns all commands. Cobra lists a command that can't be run as a help topic.
func helpTopics() []*cobra.Command {
	return []*cobra.Command{
		{Use: "ids", Short: "Naming sessions and other things", Long: idsHelp},
		{Use: "environment", Short: "Global flags and environment variables", Long: environmentHelp},
		{Use: "exit-codes", Short: "Exit codes", Long: exitCodesHelp},
		{Use: "json", Short: "Output for scripts", Long: jsonHelp},
		{Use: "session-token", Short: "What commands can do inside a session", Long: sessionTokenHelp},
	}
}

const idsHelp = `You can name a session, race, rule or escalation by any unique start of its id.
A command that takes several ids looks them all up before it acts. If it then
fails for one of them, it continues with the others.`

const environmentHelp = `Every command takes --data, --config and --json. A flag wins over its variable.

  ANDON_DATA, --data      The data folder. Default: $XDG_DATA_HOME/andon, or
                          ~/.local/share/andon.
  ANDON_CONFIG, --config  The config file. Default: andon/config.toml in
                          $XDG_CONFIG_HOME, or in ~/.config.
  ANDON_LISTEN, --listen  The core's address. Default: 127.0.0.1:7420.
  ANDON_URL, ANDON_TOKEN  Set both to use another core than the one in the data
                          folder's core.json. Separate several URLs with commas.
  ANDON_CA                A file with a private certificate authority to trust.
  ANDON_DATABASE,         For andon serve. No session inherits them.
  ANDON_OPERATOR_TOKEN
  BROWSER                 Commands separated by colons, in which %s is the link.
                          Default: open or xdg-open.
  NO_COLOR                Turns off the colours of andon diff.`

const exitCodesHelp = `Andon exits with:

  0    Success
  1    Failure
  2    A mistake in the command line
  124  andon wait ran out of time

When a session ends, wait and attach exit with its program's code. If a signal
ended the program, that is 128 plus the signal's number. A session that failed,
was lost or was stopped never results in 0. The exec command exits with the code
of the command that it ran.`

const jsonHelp = `Results go to stdout. Progress, notices and errors go to stderr, always as text.
With --json, a result is one line of JSON, in the types of the HTTP API:

  andon, serve                     {url, link}
  new, set, fork                   Session
  ls, wait, cancel, stop, resume   A list of Session
  show                             Snapshot
  send                             Message, or {mode, length} for raw input
  logs                             An Event on each line
  diff                             Diff
  exec                             A Job on each line, with the next part of the
                                   output. The last has the exit code
  rm                               A list of {id, removed, kept_for, kept_branch,
                                   trash_ref, kept_refs, trash_dir, kept_dir,
                                   kept_paths, ignored_dir}
  beads                            A list of Bead
  dispatch                         A list of DispatchPlan, or one after a change
                                   or a dry run
  land, race pick                  Landing
  checkpoint, checkpoints          Checkpoint, a list of them
  rewind                           Rewound
  race, race show, race ls         Race, Race, a list of them
  search                           A list of Hit, each with a link
  inbox                            A list of Escalation, or with --follow one on
                                   each line
  approve, deny, answer            Escalation
  ask                              Answer
  rules, workers, token            A list of Rule, Worker or TokenInfo. Their
                                   subcommands print what they made or changed
  backup                           {path, bytes}
  prune                            A list of Pruned
  doctor                           A list of {name, verdict, detail}
  shutdown                         {was_running}
  service install, service remove  {url, unit}, {removed}
  version                          {version, go, platform}`

const sessionTokenHelp = `Inside a session, ANDON_SESSION is set and ANDON_TOKEN is the session's own
token. Commands don't read core.json there, because it has the operator's token.
A session's token can't answer an escalation, type into a terminal, run exec or
change a setting. It allows:

  On its own session        ls, show, logs ID, diff
  With --may-spawn          new, for up to 10 live sessions. Each must be an agent
                            that asks for approvals, in a worktree of the same
                            repo, with no --env or --may-spawn
  On sessions it started    ls, show, logs ID, diff, send, wait, cancel, stop`
