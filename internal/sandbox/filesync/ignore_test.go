package filesync

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// quirk matches an escaped slash, and uses of stars at the end of a name on which git's releases disagree.
var quirk = regexp.MustCompile(`(?s)\\/|[^/*\n]\*\*+(/|.*!)|!.*[^/*\n]\*\*`)

func FuzzIgnoreRulesMeanWhatTheyDoToGit(f *testing.F) {
	for _, rules := range []string{
		"*.o", "/*.o", "a/*.o", "a/**/*.o", "**/b/x.o", "a/**", "a/**/", "**", "**/a", "a/**/c", "a**", "a/b**", "out", "out/", "/out", "link/",
		"out/\n!out/keep", "out/*\n!out/keep", "*\n!*/\n!*.txt", "*.o\r\n!a/x.o\r\n", "?.txt", "??", "doc/[0-9]", "doc/[!0-9]", "doc/[]-]",
		"doc/[[:upper:]1]", "doc/[1", "#x", `\#x`, `\!x`, "x ", `x\ `, `a\*`, `x.o\`, "\ufeff*.o", "/", "!", "a//b", "b/*/y.txt", "*/out",
		"[^/]*.o", "a/***/y.txt", `x\\ `, "doc/[![:word:]]", "doc/[[:punct:][:digit:]]", "doc/[[:]", "out\x00side",
	} {
		f.Add(rules)
	}
	dir := f.TempDir()
	fill := exec.Command("sh", "-ec", `git init -q; mkdir -p a/b/c a/out b/a out/b doc; ln -s a link
		touch x.o a/x.o a/b/x.o a/b/c/y.txt a/out/z b/a/y.txt b/out out/keep out/b/z doc/1 doc/A doc/- doc/: 'doc/]' '#x' '!x' 'x ' 'x\' 'a*' é`)
	fill.Dir = dir
	require.NoError(f, fill.Run())

	f.Fuzz(func(t *testing.T, rules string) {
		if quirk.MatchString(rules) {
			return
		}
		for _, file := range []string{".gitignore", "a/.gitignore"} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(rules), 0o600))
			folder, err := openFolder(t.Context(), dir, "", nil)
			require.NoError(t, err)
			found, _, err := folder.scan(scope{Ignoring: true})
			folder.close()
			gits, gitErr := exec.Command("git", "-C", dir, "ls-files", "-z", "--others", "--exclude-standard").Output()
			require.NoError(t, errors.Join(err, gitErr, os.Remove(filepath.Join(dir, file))))

			files := slices.DeleteFunc(found.names(), func(name string) bool { return found[name].kind() == kindFolder })
			assert.Equal(t, string(gits), strings.Join(append(files, ""), "\x00"), "%q in %s", rules, file)
		}
	})
}

func TestIgnoringAFileDoesNotDeleteIt(t *testing.T) {
	f := newSession(t, "echo tracked >tracked.log; git add -f tracked.log; git commit -qm log")
	f.inside("echo src >>.gitignore; echo edit | tee -a src/b.txt tracked.log")
	for range 2 {
		f.sync(DepthWork)
		f.requireSame()
	}
	assert.Equal(t, " M .gitignore\n M src/b.txt\n M tracked.log", f.outside("git status --short"))
}

func TestSmallIgnoredFilesAreKeptAtTheLast(t *testing.T) {
	f := newSession(t, "echo KEY=1 >.env")
	f.inside("echo KEY=2 >.env; echo notes >notes.log; mkdir -p node_modules/big; truncate -s 65M huge.log node_modules/big/blob; touch node_modules/small")
	const ignored = "git ls-files --others --ignored --exclude-standard | xargs tail -qc 20"
	f.sync(DepthTurn)
	assert.Equal(t, "KEY=1", f.outside(ignored))
	f.sync(DepthLast)
	assert.Equal(t, "KEY=2\nnotes", f.outside(ignored))
	assert.NoDirExists(t, filepath.Join(f.plan.Dir, "node_modules"))

	f.newSandbox()
	f.sync(DepthWork)
	assert.Equal(t, "KEY=2\nnotes", f.inside(ignored+"; rm notes.log"))
	f.sync(DepthLast)
	assert.Equal(t, "KEY=2", f.outside(ignored))
}

func TestAnIgnoredFileThatIsAskedForStaysInStep(t *testing.T) {
	f := newSession(t, "echo KEY=1 >.env")
	f.outside("echo KEY=2 >.env")
	f.inside("mkdir node_modules; echo 1 >node_modules/report")
	f.plan.ExtraFiles = []string{".env", "node_modules/report"}
	f.sync(DepthWork)
	f.requireSame()

	f.plan.ExtraFiles = nil
	f.inside("echo 2 >node_modules/report")
	f.sync(DepthWork)
	assert.Equal(t, "KEY=2\n2", f.outside("cat .env* node_modules/report"))
}

func TestTheOtherVersionOfAnIgnoredFileIsIgnoredToo(t *testing.T) {
	f := newSession(t, "echo KEY=1 >.env")
	f.outside("echo KEY=ours >.env")
	f.inside("echo KEY=theirs >.env")
	f.sync(DepthLast)
	assert.Equal(t, "KEY=theirs\nKEY=ours", f.outside("git status --short; cat .env "+hiddenConflicts+".env.*"))
}
