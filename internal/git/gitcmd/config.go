package gitcmd

import (
	"os"
	"slices"
	"strings"
)

// QuoteConfig makes text a value or a subsection in a config file.
func QuoteConfig(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ").Replace(text) + `"`
}

// pinnedConfig overrides the settings that would run the user's programs, write
// where we only read, or change what git reports.
var pinnedConfig = []string{
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false", // newer gits also find hooks in the config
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
	"core.filesRefLockTimeout=2000", // a command of our last life may be finishing
	"reftable.lockTimeout=5000",     // all the refs of a reftable share one lock
	"core.bigFileThreshold=64m",     // larger files count as binary, which bounds git's memory
	"index.sparse=false",
	"diff.orderFile=" + os.DevNull,
	"diff.suppressBlankEmpty=false",
	"status.renameLimit=" + renameLimit,
	"status.showUntrackedFiles=all", // for the status that git runs inside a submodule
	"submodule.recurse=false",
	"worktree.useRelativePaths=false", // would rewrite the repository's config
	"log.showSignature=false",
	"i18n.logOutputEncoding=UTF-8",
	"i18n.commitEncoding=UTF-8",
	"color.ui=false",
	"gc.auto=0",
	"maintenance.auto=false",
}

// DurableConfig makes a commit last before any ref names it.
var DurableConfig = []string{"core.fsync=objects,reference", "core.fsyncMethod=batch"}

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

// inheritedEnv has the prefixes of the only GIT_ variables that reach git: those
// that find its programs and settings, and those that a filter needs to download.
var inheritedEnv = []string{"GIT_CONFIG_", "GIT_EXEC_PATH=", "GIT_LFS_", "GIT_SSH", "GIT_SSL_"}

func isBlockedVariable(variable string) bool {
	return strings.HasPrefix(variable, "GIT_") &&
		!slices.ContainsFunc(inheritedEnv, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}
