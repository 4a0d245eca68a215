package git_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/git"
)

// editLine defines `edit LINE TEXT [FILE]`, and `base SCRIPT`, which the user runs and commits.
const editLine = `edit() { file=${3:-a.txt}; sed "$1s/.*/$2/" "$file" >"$TOP/edited"; cat "$TOP/edited" >"$file"; }
	base() { (cd "$REPO"; eval "$1"; git add -A; git commit -qm base); }
	`

func (f *fixture) forecastOf(worktrees ...git.Worktree) *git.Forecast {
	forecast := git.NewForecast(worktrees[0].CommonDir, filepath.Join(f.dir, "data/forecast"))
	for _, w := range worktrees {
		forecast.Look(f.Context(), w)
	}
	return forecast
}

// clashes has a line for each, such as "s01 base a.txt".
func (f *fixture) clashes(forecast *git.Forecast) (lines []string) {
	f.Helper()
	all, err := forecast.Clashes(f.Context())
	require.NoError(f, err)
	for id, clashes := range all {
		for _, clash := range clashes {
			lines = append(lines, fmt.Sprint(id, " ", cmp.Or(clash.SessionID, "base"), " ", strings.Join(clash.Paths, ",")))
		}
	}
	return lines
}

func mutual(paths string) []string { return []string{"s01 s02 " + paths, "s02 s01 " + paths} }

func TestTheForecastIsThatOfARealMerge(t *testing.T) {
	t.Parallel()
	// The second session starts once the first script has run.
	for name, c := range map[string]struct {
		first, second string
		want          []string
	}{
		"one line":          {"edit 5 one; git commit -qam one", "edit 5 two; echo new >new", mutual("a.txt")},
		"far lines":         {"edit 2 one", "edit 18 two", nil},
		"the same edit":     {"edit 5 same", "edit 5 same", nil},
		"add and add":       {`echo one >'a "文" b'`, `echo two >'a "文" b'`, mutual(`a "文" b`)},
		"binary files":      {`printf '\0a' >bin`, `printf '\0b' >bin`, mutual("bin")},
		"modify and delete": {"edit 5 one", "rm a.txt", mutual("a.txt")},
		"rename and edit":   {"mv a.txt c.txt", "edit 5 two", nil},
		"rename and clash":  {"edit 5 one; mv a.txt c.txt", "edit 5 two", mutual("c.txt")},
		"two renames":       {"mv a.txt c.txt", "mv a.txt d.txt", mutual("a.txt,c.txt,d.txt")},
		"file and folder":   {"echo one >x", "mkdir -p x/y; echo two >x/y/z", mutual("x")},
		"a renamed folder":  {"mv src lib", "echo two >src/new", mutual("lib/new")},

		"the base":                      {"edit 5 one; base 'edit 5 user'", "edit 18 two", []string{"s01 base a.txt"}},
		"the base, cleanly":             {"edit 2 one; base 'edit 10 user'", "", nil},
		"the base, once merged":         {"edit 5 one; git commit -qam one; base 'edit 5 user'; git merge -q -Xours main", "", nil},
		"two starts, cleanly":           {"edit 2 one; base 'edit 10 user'", "edit 10 two", nil},
		"two starts, one line":          {"edit 2 one; base 'edit 10 user'", "edit 2 two", mutual("a.txt")},
		"two starts, the older is last": {"base 'edit 10 user'; git merge -q main; edit 10 one; edit 2 one", "git reset -q --hard HEAD~; edit 18 two", nil},
		"two starts and a rename":       {"edit 2 one; base 'mv a.txt c.txt'", "edit 2 two c.txt", mutual("c.txt")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			forecast := f.forecastOf(f.session(editLine+c.first), f.session(editLine+c.second))
			assert.ElementsMatch(t, c.want, f.clashes(forecast))
		})
	}
}

func TestWorkThatStartsFromARemoteBranchIsComparedWithThatToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.addRemote()
	f.sh(f.repo, editLine+"base 'edit 5 pushed'; git push -q origin main; git reset -q --hard HEAD~")
	w := f.plan("origin/main")
	f.create(w)
	f.sh(w.Path, editLine+"edit 15 one")
	forecast := f.forecastOf(w)
	assert.Empty(t, f.clashes(forecast))

	f.sh(f.repo, editLine+"git merge -q origin/main; base 'edit 15 again'; git push -q origin main; git reset -q --hard HEAD~2")
	assert.Equal(t, []string{"s01 base a.txt"}, f.clashes(forecast))
}

func TestTheEntrantsOfARaceConflictOnlyWithOthers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	one, two, other := f.session("echo one >a.txt"), f.session("echo two >a.txt"), f.session("echo two >a.txt")
	one.Race, two.Race = "race", "race"

	assert.ElementsMatch(t, []string{"s01 s03 a.txt", "s03 s01 a.txt"}, f.clashes(f.forecastOf(one, two, other)))
}

func TestTheForecastWritesNothingAndHeedsNoSetting(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	one, two := f.session(editLine+"edit 5 one; mv src lib; base 'edit 5 user'"), f.session(editLine+"edit 5 two; echo new >src/new")
	f.sh(f.repo, `git config merge.renames false; git config merge.directoryRenames true; git config merge.default union
		echo '* merge=union' >"$TOP/attributes"; git config core.attributesFile "$TOP/attributes"
		git config commit.gpgSign true; git config gpg.program false; git config user.useConfigOnly true`)
	before := f.contents(f.repo, one.Path, two.Path)

	assert.ElementsMatch(t, append(mutual("a.txt,lib/new"), "s01 base a.txt"), f.clashes(f.forecastOf(one, two)))

	assert.Equal(t, before, f.contents(f.repo, one.Path, two.Path))
	assert.NoDirExists(t, filepath.Join(f.dir, "data/forecast"))
}

func TestTheForecastHeedsTheRepositorysAttributesAndRunsNoProgramOfTheUsers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.sh(f.repo, editLine+`base 'echo "b.txt merge=union" >src/.gitattributes; echo "/*.txt merge=theirs" >.gitattributes; seq 9 >c.txt'
		git config merge.theirs.driver "touch $TOP/ran"`)
	one := f.session(editLine + "edit 5 one; edit 5 one src/b.txt; edit 1 one c.txt")
	two := f.session(editLine + "edit 5 two; edit 5 two src/b.txt; edit 9 two c.txt")

	assert.ElementsMatch(t, mutual("a.txt"), f.clashes(f.forecastOf(one, two)))
	assert.NoFileExists(t, filepath.Join(f.dir, "ran"))
}

func TestTheForecastOutlastsLostObjectsAndLostWorktrees(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	one, two := f.session("echo one >new"), f.session("echo two >new; git add new; git reset -q")

	forecast := f.forecastOf(one, two)
	require.NoError(t, os.RemoveAll(one.Scratch))
	assert.ElementsMatch(t, mutual("new"), f.clashes(forecast), "without a private store")

	forecast = f.forecastOf(one, two)
	f.sh(f.repo, "git gc -q --prune=now")
	assert.ElementsMatch(t, mutual("new"), f.clashes(forecast), "after the user's gc")

	require.NoError(t, os.RemoveAll(two.Path))
	forecast.Recall(t.Context(), two)
	assert.Empty(t, f.clashes(forecast))
}

// traceGit gives a function that counts, by command, the gits that Andon has run since its last call.
func traceGit(t *testing.T) func() map[string]int {
	t.Helper()
	config, trace := filepath.Join(t.TempDir(), "config"), filepath.Join(t.TempDir(), "trace")
	require.NoError(t, os.WriteFile(config, []byte("[trace2]\nnormalTarget = "+trace), 0o600))
	t.Setenv("GIT_CONFIG_GLOBAL", config)
	return func() map[string]int {
		text, _ := os.ReadFile(trace)
		require.NoError(t, os.WriteFile(trace, nil, 0o600))
		counts := map[string]int{}
		for _, match := range regexp.MustCompile(`cmd_name (\S+)`).FindAllSubmatch(text, -1) {
			counts[string(match[1])]++
		}
		return counts
	}
}

func TestOnlyPairsThatChangedAndShareAPathAreMerged(t *testing.T) {
	ran, f := traceGit(t), newFixture(t)
	one, two, three := f.session(editLine+"edit 2 one"), f.session(editLine+"edit 10 two"), f.session(editLine+"edit 18 three")
	apart := f.session("echo apart >src/apart")
	forecast := f.forecastOf(one, two, three, apart, f.session("echo too >src/too"), f.session(""))
	require.Empty(t, f.clashes(forecast))
	assert.Equal(t, 3, ran()["merge-tree"])

	f.changed(one)
	ran()
	forecast.Recall(t.Context(), one)
	forecast.LookAtStalest(t.Context(), time.Time{})
	require.Empty(t, f.clashes(forecast))
	assert.Equal(t, map[string]int{"rev-parse": 1}, ran(), "with no change, only the base's tip is read")

	f.sh(apart.Path, editLine+"echo more >>src/apart; base 'echo user >user'")
	forecast.Look(t.Context(), apart)
	require.Empty(t, f.clashes(forecast))
	assert.Zero(t, ran()["merge-tree"])

	f.sh(one.Path, editLine+"edit 10 one")
	f.status(one)
	forecast.Recall(t.Context(), one)
	assert.ElementsMatch(t, mutual("a.txt"), f.clashes(forecast))
	assert.Equal(t, 2, ran()["merge-tree"])

	f.sh(two.Path, "git checkout -q .")
	ran()
	forecast.LookAtStalest(t.Context(), time.Now())
	assert.Empty(t, f.clashes(forecast))
	assert.Equal(t, 1, ran()["status"])
}

func TestAnUnchangedTreeIsNotWrittenAgainAndNoEditIsMissed(t *testing.T) {
	ran, f := traceGit(t), newFixture(t)
	w := f.session("echo one >new; touch -t 202001010000 new")
	for deadline, wrote := time.Now().Add(time.Minute), true; wrote; wrote = ran()["write-tree"] > 0 {
		require.True(t, time.Now().Before(deadline), "every diff writes a tree")
		f.changed(w)
	}
	f.sh(w.Path, "echo other >new; touch -t 202001010000 new")
	assert.Contains(t, f.diff(w, "").Files[0].Patch, "+other")
}
