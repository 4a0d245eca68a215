package gitcmd

import (
	"os"
	"slices"
	"strings"
)

// pinnedConfig overrides the settings that would run the user's programs, write during a command that should only
// read, or change git's output.
var pinnedConfig = []string{
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false", // newer versions of git also read hooks from the config
	"hook.post-index-change.enabled=false",
	"hook.post-checkout.enabled=false",
	"core.fsmonitor=false",
	"core.untrackedCache=false",
	"core.splitIndex=false",
	"core.ignoreStat=false",
	"core.checkStat=default",
	"core.trustctime=true",
	"core.safecrlf=false",
	"core.quotePath=false",
	"core.abbrev=12",
	"core.warnAmbiguousRefs=false",
	"core.logAllRefUpdates=true",
	"core.filesRefLockTimeout=2000", // a git command from before a restart may still be running
	"reftable.lockTimeout=5000",     // all the refs of a reftable share one lock
	"core.bigFileThreshold=64m",     // larger files count as binary, which bounds git's memory
	"index.sparse=false",
	"diff.orderFile=" + os.DevNull,
	"diff.suppressBlankEmpty=false",
	"status.renameLimit=" + renameLimit,
	"status.showUntrackedFiles=all", // for the status that git runs inside a submodule
	"submodule.recurse=false",
	"worktree.useRelativePaths=false", // true would rewrite the repository's config
	"log.showSignature=false",
	"i18n.logOutputEncoding=UTF-8",
	"i18n.commitEncoding=UTF-8",
	"color.ui=false",
	"gc.auto=0",
	"maintenance.auto=false",
}

// DurableConfig makes git flush new objects to disk before a ref points to them.
var DurableConfig = []string{"core.fsync=objects,reference", "core.fsyncMethod=batch"}

// pinnedEnv sets git's language and identity, and turns off prompts and optional writes.
var pinnedEnv = []string{
	"LC_ALL=C",
	"GIT_OPTIONAL_LOCKS=0",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_ASKPASS=",
	"SSH_ASKPASS_REQUIRE=never",
	"GCM_INTERACTIVE=never",
	"GIT_AUTHOR_NAME=Andon",
	"GIT_AUTHOR_EMAIL=andon@localhost",
	"GIT_COMMITTER_NAME=Andon",
	"GIT_COMMITTER_EMAIL=andon@localhost",
}

// inheritedEnv has the prefixes of the only GIT_ variables that are passed on to git: those that locate its programs
// and settings, and those that a filter needs for downloads.
var inheritedEnv = []string{"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_LFS_", "GIT_SSH", "GIT_SSL_"}

// isBlockedVariable reports whether an environment variable must not be passed on to git.
func isBlockedVariable(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") &&
		!slices.ContainsFunc(inheritedEnv, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}

// QuoteConfig quotes text for use as a value or a subsection name in a git config file. A newline becomes a space.
func QuoteConfig(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(text) + `"`
}
