package git_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

// hostileConfig has $TOP/trap wherever git can be told to run a program.
const hostileConfig = `
[color]
ui = always
diff = always
status = always
[core]
quotePath = true
splitIndex = true
untrackedCache = true
ignoreStat = true
safecrlf = true
abbrev = 5
bigFileThreshold = 1
checkStat = minimal
logAllRefUpdates = false
fsmonitor = $TOP/trap
hooksPath = $TOP/hooks
pager = $TOP/trap
editor = $TOP/trap
attributesFile = $TOP/attributes
[diff]
external = $TOP/trap
noprefix = true
mnemonicPrefix = true
srcPrefix = x/
renames = false
renameLimit = 1
context = 9
interHunkContext = 50
algorithm = histogram
indentHeuristic = false
orderFile = $TOP/absent
relative = true
submodule = log
ignoreSubmodules = all
suppressBlankEmpty = true
[diff "converted"]
textconv = $TOP/trap
command = $TOP/trap
[status]
showUntrackedFiles = no
renames = false
showStash = true
submoduleSummary = true
[submodule]
recurse = true
[submodule "vendor/lib"]
ignore = all
[commit]
gpgsign = true
[gpg]
program = $TOP/trap
[user]
useConfigOnly = true
[branch]
autoSetupMerge = always
sort = -committerdate
[log]
showSignature = true
decorate = full
[i18n]
logOutputEncoding = UTF-16
[feature]
manyFiles = true
[gc]
auto = 1
[hook "trap"]
command = $TOP/trap
event = reference-transaction
event = post-index-change
event = post-checkout
[safe]
bareRepository = explicit
[worktree]
guessRemote = true
useRelativePaths = true
`

func TestNoSettingOfTheUsersChangesWhatHappens(t *testing.T) {
	f := gittest.New(t)
	f.AddSubmodule()
	f.Sh(f.Repo, `printf '1\n\n3\n' >项目.txt; git add .; git commit -qm more`)
	runSession := func() (api.Diff, []string) {
		w := f.Session(`git submodule -q update --init; echo 2 >>vendor/lib/lib.txt; git -C vendor/lib commit -qam two --date=2020-01-01T00:00:00Z
			(cd vendor/lib; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --amend --no-edit)
			seq 20 | sed 's/^2$/two/; s/^19$/nineteen/' >a.txt; git mv src/b.txt src/c.txt; echo 4 >>项目.txt; printf 'a\r\nb\n' >mixed.txt`)
		diff := f.Diff(w, "")
		status := f.ShortStatus(w)
		f.RequireEachFileOpens(w)
		assert.Contains(t, f.RefusedRemoval(w, gittest.NoOptions, api.CodeUnsavedWork), "mixed.txt")
		assert.Equal(t, diff.Tree, f.Sh(f.Repo, "git rev-parse "+f.Remove(w, gittest.Force).TrashRef+"^{tree}"))
		f.RequireNoTrace(w)
		return diff, status
	}
	f.Sh(f.Repo, "echo '*.txt text' >.git/info/attributes")
	wantDiff, wantStatus := runSession()
	require.Len(t, wantDiff.Files, 5)

	f.Sh(f.Dir, "cat >config <<END"+hostileConfig+`END
		printf '#!/bin/sh\necho "$0" >>%s/trapped; exit 1\n' "$TOP" >trap; chmod +x trap; echo '* diff=converted' >attributes; mkdir hooks
		for hook in post-checkout reference-transaction post-index-change pre-commit pre-auto-gc; do cp trap hooks/$hook; done`)
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": f.Dir + "/config", "GIT_CONFIG_PARAMETERS": "'core.quotePath=true'", "GIT_CONFIG": f.Dir + "/absent",
		"GIT_DIR": f.Dir + "/lib/.git", "GIT_WORK_TREE": f.Dir, "GIT_INDEX_FILE": f.Dir + "/trapped", "GIT_COMMON_DIR": f.Dir,
		"GIT_OBJECT_DIRECTORY": f.Dir, "GIT_NAMESPACE": "other", "GIT_EXTERNAL_DIFF": f.Dir + "/trap", "GIT_DIFF_OPTS": "-u9",
		"GIT_GLOB_PATHSPECS": "1", "GIT_AUTHOR_DATE": "never", "GIT_COMMITTER_NAME": "", "GIT_TRACE": f.Dir + "/trapped",
		"LANGUAGE": "de", "LC_ALL": "de_DE.UTF-8",
	} {
		t.Setenv(name, value)
	}
	config := f.Sh(f.Repo, "cat .git/config")
	diff, status := runSession()

	assert.Equal(t, wantDiff, diff)
	assert.Equal(t, wantStatus, status)
	assert.NoFileExists(t, filepath.Join(f.Dir, "trapped"))
	assert.Equal(t, config, f.Sh(f.Repo, "cat .git/config"))
}

func TestTheUsersIgnoreRulesAndFiltersApply(t *testing.T) {
	f := gittest.New(t)
	f.Sh(f.Dir, `echo '*.swp' >ignore; git config -f config core.excludesFile "$TOP/ignore"
		git config -f config filter.loud.clean 'tr a-z A-Z'; echo '*.loud filter=loud' >shop/.git/info/attributes`)
	t.Setenv("GIT_CONFIG_GLOBAL", f.Dir+"/config")

	w := f.Session("touch a.swp; echo hello >a.loud")

	assert.Equal(t, []string{"added a.loud"}, f.Changed(w))
	assert.Contains(t, f.Diff(w, "a.loud").Files[0].Patch, "+HELLO")
}
