package forecast_test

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
	"github.com/andon/andon/internal/git/forecast"
	"github.com/andon/andon/internal/git/gittest"
)

// editLine defines two shell functions: `edit LINE TEXT [FILE]`, and `base SCRIPT`, which runs a script in the
// user's checkout and commits the result.
const editLine = `edit() { file=${3:-a.txt}; sed "$1s/.*/$2/" "$file" >"$TOP/edited"; cat "$TOP/edited" >"$file"; }
	base() { (cd "$REPO"; eval "$1"; git add -A; git commit -qm base); }
	`

func forecastOf(f *gittest.Fixture, worktrees ...git.Worktree) *forecast.Forecast {
	forecast := forecast.New(worktrees[0].CommonDir, filepath.Join(f.Dir, "data/forecast"))
	for _, w := range worktrees {
		forecast.Refresh(f.Context(), w)
	}
	return forecast
}

// clashes returns a line for each clash, such as "s01 base a.txt".
func clashes(f *gittest.Fixture, forecast *forecast.Forecast) (lines []string) {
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

func TestTheForecastMatchesARealMerge(t *testing.T) {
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
			f := gittest.New(t)
			forecast := forecastOf(f, f.Session(editLine+c.first), f.Session(editLine+c.second))
			assert.ElementsMatch(t, c.want, clashes(f, forecast))
		})
	}
}

func TestWorkThatStartsFromARemoteBranchIsComparedWithThatToo(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.AddRemote()
	f.Sh(f.Repo, editLine+"base 'edit 5 pushed'; git push -q origin main; git reset -q --hard HEAD~")
	w := f.Plan("origin/main")
	f.Create(w)
	f.Sh(w.Path, editLine+"edit 15 one")
	forecast := forecastOf(f, w)
	assert.Empty(t, clashes(f, forecast))

	f.Sh(f.Repo, editLine+"git merge -q origin/main; base 'edit 15 again'; git push -q origin main; git reset -q --hard HEAD~2")
	assert.Equal(t, []string{"s01 base a.txt"}, clashes(f, forecast))
}

func TestTheEntrantsOfARaceConflictOnlyWithOthers(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	one := f.Session("echo one >a.txt")
	two := f.Session("echo two >a.txt")
	other := f.Session("echo two >a.txt")
	one.Race = "race"
	two.Race = "race"

	assert.ElementsMatch(t, []string{"s01 s03 a.txt", "s03 s01 a.txt"}, clashes(f, forecastOf(f, one, two, other)))
}

func TestTheForecastWritesNothingAndIgnoresTheUsersSettings(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	one := f.Session(editLine + "edit 5 one; mv src lib; base 'edit 5 user'")
	two := f.Session(editLine + "edit 5 two; echo new >src/new")
	f.Sh(f.Repo, `git config merge.renames false; git config merge.directoryRenames true; git config merge.default union
		echo '* merge=union' >"$TOP/attributes"; git config core.attributesFile "$TOP/attributes"
		git config commit.gpgSign true; git config gpg.program false; git config user.useConfigOnly true`)
	before := f.Contents(f.Repo, one.Path, two.Path)

	assert.ElementsMatch(t, append(mutual("a.txt,lib/new"), "s01 base a.txt"), clashes(f, forecastOf(f, one, two)))

	assert.Equal(t, before, f.Contents(f.Repo, one.Path, two.Path))
	assert.NoDirExists(t, filepath.Join(f.Dir, "data/forecast"))
}

func TestTheForecastUsesTheRepositorysAttributesButRunsNoMergeDriver(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	f.Sh(f.Repo, editLine+`base 'echo "b.txt merge=union" >src/.gitattributes; echo "/*.txt merge=theirs" >.gitattributes; seq 9 >c.txt'
		git config merge.theirs.driver "touch $TOP/ran"`)
	one := f.Session(editLine + "edit 5 one; edit 5 one src/b.txt; edit 1 one c.txt")
	two := f.Session(editLine + "edit 5 two; edit 5 two src/b.txt; edit 9 two c.txt")

	assert.ElementsMatch(t, mutual("a.txt"), clashes(f, forecastOf(f, one, two)))
	assert.NoFileExists(t, filepath.Join(f.Dir, "ran"))
}

func TestTheForecastSurvivesLostObjectsAndLostWorktrees(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	one := f.Session("echo one >new")
	two := f.Session("echo two >new; git add new; git reset -q")

	forecast := forecastOf(f, one, two)
	require.NoError(t, os.RemoveAll(one.Scratch))
	assert.ElementsMatch(t, mutual("new"), clashes(f, forecast), "without a private store")

	forecast = forecastOf(f, one, two)
	f.Sh(f.Repo, "git gc -q --prune=now")
	assert.ElementsMatch(t, mutual("new"), clashes(f, forecast), "after the user's gc")

	require.NoError(t, os.RemoveAll(two.Path))
	forecast.RefreshFromCache(t.Context(), two)
	assert.Empty(t, clashes(f, forecast))
}

// traceGit returns a function that counts, by command, the git commands that Andon has run since its previous call.
func traceGit(t *testing.T) func() map[string]int {
	t.Helper()
	config := filepath.Join(t.TempDir(), "config")
	trace := filepath.Join(t.TempDir(), "trace")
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
	ran := traceGit(t)
	f := gittest.New(t)
	one := f.Session(editLine + "edit 2 one")
	two := f.Session(editLine + "edit 10 two")
	three := f.Session(editLine + "edit 18 three")
	apart := f.Session("echo apart >src/apart")
	forecast := forecastOf(f, one, two, three, apart, f.Session("echo too >src/too"), f.Session(""))
	require.Empty(t, clashes(f, forecast))
	assert.Equal(t, 3, ran()["merge-tree"])

	f.Changed(one)
	ran()
	forecast.RefreshFromCache(t.Context(), one)
	forecast.RefreshOldest(t.Context(), time.Time{})
	require.Empty(t, clashes(f, forecast))
	assert.Equal(t, map[string]int{"rev-parse": 1}, ran(), "with no change, only the base's tip is read")

	f.Sh(apart.Path, editLine+"echo more >>src/apart; base 'echo user >user'")
	forecast.Refresh(t.Context(), apart)
	require.Empty(t, clashes(f, forecast))
	assert.Zero(t, ran()["merge-tree"])

	f.Sh(one.Path, editLine+"edit 10 one")
	f.Status(one)
	forecast.RefreshFromCache(t.Context(), one)
	assert.ElementsMatch(t, mutual("a.txt"), clashes(f, forecast))
	assert.Equal(t, 2, ran()["merge-tree"])

	f.Sh(two.Path, "git checkout -q .")
	ran()
	forecast.RefreshOldest(t.Context(), time.Now())
	assert.Empty(t, clashes(f, forecast))
	assert.Equal(t, 1, ran()["status"])
}

func TestAnUnchangedTreeIsNotWrittenAgainAndNoEditIsMissed(t *testing.T) {
	ran := traceGit(t)
	f := gittest.New(t)
	w := f.Session("echo one >new; touch -t 202001010000 new")
	deadline := time.Now().Add(time.Minute)
	for wrote := true; wrote; wrote = ran()["write-tree"] > 0 {
		require.True(t, time.Now().Before(deadline), "every diff writes a tree")
		f.Changed(w)
	}
	f.Sh(w.Path, "echo other >new; touch -t 202001010000 new")
	assert.Contains(t, f.Diff(w, "").Files[0].Patch, "+other")
}
