package cli

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/serve"
)

const top = "../.."

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan  = regexp.MustCompile("``.+?``|`[^`\n]+`")
)

// manual returns the text of each page, by its path. The pages are those at the top of the repository, and all under docs.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(top, "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	err = filepath.WalkDir(filepath.Join(top, "docs"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})
	require.NoError(t, err)

	pages := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[path] = string(text)
	}
	return pages
}

func blocks(page, language string) (texts []string) {
	for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == language {
			texts = append(texts, block[2])
		}
	}
	return texts
}

func prose(page string) string { return codeBlock.ReplaceAllString(page, "") }

// findCommand is like cobra's Find, and also knows the help command, which cobra adds only when it runs.
func findCommand(args []string) (*cobra.Command, []string, error) {
	root := Commands()
	root.InitDefaultHelpCmd()
	return root.Find(args)
}

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			all = append(all, everyCommand(sub)...)
		}
	}
	return all
}

var (
	substitution = regexp.MustCompile(`\$\(([^()]*)\)`)
	shellToken   = regexp.MustCompile(`#.*|[|&;<>\n]|(?:"[^"]*"|'[^']*'|[^\s|&;<>])+`)
	beforeAndon  = regexp.MustCompile(`^(\w+=.*|do|then|exec|sudo)$`)
)

// calls returns the arguments of each call of andon in a script. It parses only the shell syntax that the manual uses.
func calls(script string) (found [][]string) {
	for _, inner := range substitution.FindAllStringSubmatch(script, -1) {
		found = append(found, calls(inner[1])...)
	}
	var words []string
	script = strings.ReplaceAll(substitution.ReplaceAllString(script, "VALUE"), "\\\n", " ")
	for _, token := range shellToken.FindAllString(script+"\n", -1) {
		switch {
		case strings.ContainsAny(token[:1], "#|&;<>\n"):
			if len(words) > 0 && filepath.Base(words[0]) == "andon" {
				found = append(found, words[1:])
			}
			words = nil
		case len(words) > 0 || !beforeAndon.MatchString(token):
			words = append(words, strings.Trim(token, `"'`))
		}
	}
	return found
}

// parse checks a command line as cobra would, without running it.
func parse(args []string) (*cobra.Command, error) {
	cmd, args, err := findCommand(allowEmptyBeadFlag(args))
	if err != nil {
		return cmd, err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(args); err != nil {
		return cmd, err
	}
	if cmd.PreRunE != nil {
		err = cmd.PreRunE(cmd, nil)
	}
	return cmd, cmp.Or(err, cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

// parseMention is parse for prose, which may leave out arguments and values, or have a placeholder for the command.
func parseMention(args []string) error {
	cmd, rest, err := findCommand(args)
	if len(args) > 0 && args[0] == "COMMAND" {
		return nil
	} else if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if len(rest) > 0 && cmd.HasSubCommands() && !strings.HasPrefix(rest[0], "-") {
		return cmd.ValidateArgs(rest[:1])
	}
	for _, arg := range rest {
		if arg == "--" {
			break
		}
		if name, isFlag := strings.CutPrefix(arg, "--"); isFlag && cmd.Flag(strings.Split(name, "=")[0]) == nil {
			return fmt.Errorf("%s has no %s", cmd.CommandPath(), arg)
		}
	}
	return nil
}

func TestTheManualsChecksCatchAMistake(t *testing.T) {
	found := calls("id=$(andon new 'a | b' --agnet pi) # andon x\nA=1 andon ls | wc && andon show\necho andon; andon token craete > f")
	require.Equal(t, [][]string{{"new", "a | b", "--agnet", "pi"}, {"ls"}, {"show"}, {"token", "craete"}}, found)
	for i, args := range found {
		_, err := parse(args)
		assert.Equal(t, i == 1, err == nil, args)
		assert.Equal(t, i == 1 || i == 2, parseMention(args) == nil, args)
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range everyCommand(Commands()) {
		var shown []string
		for _, args := range calls(cmd.Example) {
			called, err := parse(args)
			assert.NoError(t, err, "andon %q", args)
			shown = append(shown, called.CommandPath())
		}
		assert.True(t, slices.ContainsFunc(shown, func(path string) bool { return strings.HasPrefix(path+" ", cmd.CommandPath()+" ") }) ||
			strings.Contains(cmd.Example, "-- "+cmd.CommandPath()), "%s has no example of itself", cmd.CommandPath())
	}
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	for path, page := range manual(t) {
		for _, args := range calls(strings.Join(blocks(page, "sh"), "\n")) {
			_, err := parse(args)
			assert.NoError(t, err, "%s: andon %q", path, args)
		}
		for _, span := range codeSpan.FindAllString(prose(page), -1) {
			for _, args := range calls(strings.Trim(span, "`")) {
				assert.NoError(t, parseMention(args), "%s: %s", path, span)
			}
		}
	}
}

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	reference := manual(t)[filepath.Join(top, "docs/reference/cli.md")]
	for _, cmd := range everyCommand(Commands()) {
		_, rest, found := strings.Cut(reference, "# "+cmd.CommandPath()+"\n")
		require.True(t, found, "the reference lacks %s", cmd.CommandPath())
		section, _, _ := strings.Cut(rest, "\n##")
		cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			assert.Regexp(t, "`--"+flag.Name+"[ `]", section, cmd.CommandPath())
		})
		cmd.PersistentFlags().VisitAll(func(flag *pflag.Flag) {
			assert.Contains(t, reference, "`--"+flag.Name+"`")
		})
	}
}

func TestEveryTOMLBlockInTheManualIsAConfig(t *testing.T) {
	for path, page := range manual(t) {
		for _, block := range blocks(page, "toml") {
			_, err := serve.ParseConfig(path, []byte(block))
			assert.NoError(t, err, block)
		}
	}
}

func TestEveryMakeTargetInTheManualExists(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(top, "Makefile"))
	require.NoError(t, err)
	targets := regexp.MustCompile(`\n[a-z-]+:`).FindAllString(string(makefile), -1)
	for path, page := range manual(t) {
		for _, call := range regexp.MustCompile("(?m)(?:^|`)make ([a-z-]+)(?:`|$| +#| [A-Z]+=)").FindAllStringSubmatch(page, -1) {
			assert.Contains(t, targets, "\n"+call[1]+":", path)
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	pages := manual(t)
	linked := map[string]bool{filepath.Join(top, "README.md"): true}
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(page), ""), -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path)))
			linked[target] = linked[target] || target != path
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			if link[2] != "" {
				assert.Contains(t, anchors(pages[target]), link[2], "%s: %s", path, link[0])
			}
		}
	}
	for path := range pages {
		assert.True(t, linked[path], "no page links to %s", path)
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose(page), -1) {
		name := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}
