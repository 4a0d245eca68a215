package screen

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	cols, rows  = 20, 8
	ampleBudget = 1 << 20
)

func drawn(output ...[]byte) []byte {
	var s Screen
	s.Resize(cols, rows)
	for _, piece := range output {
		s.Feed(piece)
	}
	return s.Draw(nil, ampleBudget)
}

// shownByTmux returns the cells, styles and cursor that a real tmux shows after each output.
func shownByTmux(t *testing.T, outputs ...[]byte) (screens []string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "screen") //nolint:usetesting // a test's own folder is too long for a socket
	require.NoError(t, err)
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(dir, "tmux")}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8", "SHELL=/bin/sh"}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	t.Cleanup(func() {
		tmux("kill-server")
		assert.NoError(t, os.RemoveAll(dir))
	})
	for i, output := range outputs {
		name := fmt.Sprint("s", i)
		// The output ends with a status query, which tmux answers only after it has drawn everything before it.
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), append(output, "\x18\x1b[5n"...), 0o600))
		tmux("new-session", "-d", "-s", name, "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows), "-c", dir,
			fmt.Sprintf("stty raw -echo; cat %[1]s; head -c 4 >/dev/null; tmux wait-for -S %[1]s; exec cat", name))
		screen := tmux("wait-for", name, ";", "capture-pane", "-p", "-e", "-t", name+":", ";",
			"display-message", "-p", "-t", name+":", "#{cursor_x} #{cursor_y} #{cursor_flag} #{alternate_on}")
		screens = append(screens, trailingSpaces.ReplaceAllString(screen, "\n"))
	}
	return screens
}

var trailingSpaces = regexp.MustCompile(` +\n`)

func TestPlayingFromAKeyframeShowsTheSameAsTheWholeOutput(t *testing.T) {
	// The keyframe is taken at the | in each output.
	for name, output := range map[string]string{
		"scrolling and wrapping":  strings.Repeat("line\r\n", 12) + strings.Repeat("x", 45) + "\ta\b\bb|c",
		"about to wrap":           strings.Repeat("x", 18) + "世|y",
		"the alternate screen":    "shell $ \x1b[?1049h\x1b[3;4Hvim\x1b[?25l|\x1b[5;1H~",
		"back to the primary":     "one\r\nshell $ \x1b[?1049h\x1b[3;4Hvim|\x1b[?1049lback",
		"a scroll region":         "1\r\n2\r\n3\r\n4\r\n5\x1b[2;4r\x1b[4Ha\nb\x1b[2H\x1bMc\x1b[?6h\x1b[3;2H|d\ne",
		"insert and delete lines": "1\r\n2\r\n3\r\n4\r\n5\x1b[2H\x1b[2La\x1b[5H\x1b[Mb\x1b[S\x1b[2T|",
		"insert and delete cells": "abcdefghij\x1b[3G\x1b[2@\x1b[8G\x1b[P\x1b[1G\x1b[X\x1b[4hZ|Y",
		"erasing":                 "aaaa\r\nbbbb\r\ncccc\r\ndddd\x1b[2;2H\x1b[1J\x1b[3;3H\x1b[J\x1b[A\x1b[C\x1b[K|",
		"styles":                  "\x1b[1;31ma\x1b[22;4;48;5;200mb\x1b[24;38;2;1;2;3mc\x1b[0;7;38:2::9:8:7;104m|d\x1b[me",
		"a saved cursor":          "\x1b[3;3H\x1b[32m\x1b7\x1b[m\x1b[6;1Hx|\x1b8y\x1b[m.",
		"wide and combining":      "世界🙂e\u0301x\x1b[4b\x1b[2;20H界|.",
		"half a sequence":         "a\x1b[3|1mb\x1b[m.",
		"half a character":        "a\xe4\xb8|\x96",
		"a title with odd bytes":  "a\x1b]0;✳ wor|king\ab\x1bktitle\x1b\\c",
		"finished titles":         "a\x1b]0;✳ working\ab\x1bktitle\x1b\\c\x1b[>4;2m|d",
		"no wrapping, and resets": "gone\x1b[31m\x1bc\x1b[?7l" + strings.Repeat("x", 18) + "|yyyz\r",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after, _ := strings.Cut(output, "|")
			shown := shownByTmux(t, []byte(before+after), append(drawn([]byte(before)), after...))
			assert.Equal(t, shown[0], shown[1])
		})
	}
}

func TestLineDrawingIsKeptAsItsCharacters(t *testing.T) {
	assert.Equal(t, "┌─┐q\x1b)0\x0e", string(drawn([]byte("\x1b(0lqk\x1b(Bq\x1b)0\x0e"))))
}

func TestAFreshScreenDrawsAsNothing(t *testing.T) {
	assert.Empty(t, drawn())
}

func TestAKeyframeRedrawsTheScreenForAnyOutputAndSize(t *testing.T) {
	pieces := strings.Fields("\x1b[ \x1b[ \x1b[ \x1b[? \x1b \x1b( \x1b] ; : 0 1 2 3 4 6 7 8 38 48 5 47 1049 99999 " +
		"A B C D E F G H J K L M P S T X Z @ b d h l m r s u 世 🙂 \u0301 \xe4 \xff text \a \b \x0e \x18")
	pieces = append(pieces, "\r", "\n", "\t")
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var s Screen
		for i := range 2000 {
			if i%400 == 0 {
				s.Resize(1+random.IntN(12), 1+random.IntN(6))
			}
			s.Feed([]byte(pieces[random.IntN(len(pieces))]))
		}
		var again Screen
		again.Resize(s.cols, s.rows)
		again.Feed(s.Draw(nil, ampleBudget))
		require.Equal(t, textOf(&s), textOf(&again), "seed %d", seed)
	}
}

// FuzzFeed feeds two pieces of output, each at a different size.
func FuzzFeed(f *testing.F) {
	f.Add([]byte("ab世\x1b[?1049h\x1b[2;3r\x1b[?6h\x1b7\x1b[4h"), []byte("\x1b[41m界\x1b[9b\x1b[P\x1b[2L\x1b8\x1b[?1049l\x1b[3"), uint8(0x43), uint8(0x01))
	f.Fuzz(func(t *testing.T, first, second []byte, firstSize, secondSize uint8) {
		var s, again Screen
		s.Resize(1+int(firstSize&15), 1+int(firstSize>>4))
		s.Feed(first)
		s.Resize(1+int(secondSize&15), 1+int(secondSize>>4))
		s.Feed(second)
		require.LessOrEqual(t, len(s.pending), maxSequence)
		again.Resize(s.cols, s.rows)
		again.Feed(s.Draw(nil, ampleBudget))
		require.Equal(t, textOf(&s), textOf(&again))
	})
}

func textOf(s *Screen) (lines []string) {
	for y := range s.rows {
		var d drawing
		d.cells(0, 0, s.row(y, s.cols))
		lines = append(lines, string(d.out))
	}
	return lines
}

func BenchmarkFeed(b *testing.B) {
	output := []byte(strings.Repeat("\x1b[32mok\x1b[0m  example.com/shop/internal/webhook\t0.412s ─ é世界\r\n", 500))
	var s Screen
	s.Resize(120, 40)
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		s.Feed(output)
	}
}
