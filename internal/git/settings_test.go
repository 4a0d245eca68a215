package git_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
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
	f := newFixture(t)
	f.addSubmodule()
	f.sh(f.repo, `printf '1\n\n3\n' >项目.txt; git add .; git commit -qm more`)
	story := func() (api.Diff, []string) {
		w := f.session(`git submodule -q update --init; echo 2 >>vendor/lib/lib.txt; git -C vendor/lib commit -qam two --date=2020-01-01T00:00:00Z
			(cd vendor/lib; GIT_COMMITTER_DATE=2020-01-01T00:00:00Z git commit -q --amend --no-edit)
			seq 20 | sed 's/^2$/two/; s/^19$/nineteen/' >a.txt; git mv src/b.txt src/c.txt; echo 4 >>项目.txt; printf 'a\r\nb\n' >mixed.txt`)
		diff, status := f.diff(w, ""), f.shortStatus(w)
		f.requireEachFileOpens(w)
		assert.Contains(t, f.refusal(w, plainly, api.CodeUnsavedWork), "mixed.txt")
		assert.Equal(t, diff.Tree, f.sh(f.repo, "git rev-parse "+f.remove(w, force).TrashRef+"^{tree}"))
		f.requireNoTrace(w)
		return diff, status
	}
	f.sh(f.repo, "echo '*.txt text' >.git/info/attributes")
	wantDiff, wantStatus := story()
	require.Len(t, wantDiff.Files, 5)

	f.sh(f.dir, "cat >config <<END"+hostileConfig+`END
		printf '#!/bin/sh\necho "$0" >>%s/trapped; exit 1\n' "$TOP" >trap; chmod +x trap; echo '* diff=converted' >attributes; mkdir hooks
		for hook in post-checkout reference-transaction post-index-change pre-commit pre-auto-gc; do cp trap hooks/$hook; done`)
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": f.dir + "/config", "GIT_CONFIG_PARAMETERS": "'core.quotePath=true'", "GIT_CONFIG": f.dir + "/absent",
		"GIT_DIR": f.dir + "/lib/.git", "GIT_WORK_TREE": f.dir, "GIT_INDEX_FILE": f.dir + "/trapped", "GIT_COMMON_DIR": f.dir,
		"GIT_OBJECT_DIRECTORY": f.dir, "GIT_NAMESPACE": "other", "GIT_EXTERNAL_DIFF": f.dir + "/trap", "GIT_DIFF_OPTS": "-u9",
		"GIT_GLOB_PATHSPECS": "1", "GIT_AUTHOR_DATE": "never", "GIT_COMMITTER_NAME": "", "GIT_TRACE": f.dir + "/trapped",
		"LANGUAGE": "de", "LC_ALL": "de_DE.UTF-8",
	} {
		t.Setenv(name, value)
	}
	config := f.sh(f.repo, "cat .git/config")
	diff, status := story()

	assert.Equal(t, wantDiff, diff)
	assert.Equal(t, wantStatus, status)
	assert.NoFileExists(t, filepath.Join(f.dir, "trapped"))
	assert.Equal(t, config, f.sh(f.repo, "cat .git/config"))
}

func TestTheUsersIgnoreRulesAndFiltersApply(t *testing.T) {
	f := newFixture(t)
	f.sh(f.dir, `echo '*.swp' >ignore; git config -f config core.excludesFile "$TOP/ignore"
		git config -f config filter.loud.clean 'tr a-z A-Z'; echo '*.loud filter=loud' >shop/.git/info/attributes`)
	t.Setenv("GIT_CONFIG_GLOBAL", f.dir+"/config")

	w := f.session("touch a.swp; echo hello >a.loud")

	assert.Equal(t, []string{"added a.loud"}, f.changed(w))
	assert.Contains(t, f.diff(w, "a.loud").Files[0].Patch, "+HELLO")
}
