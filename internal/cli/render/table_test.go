package render

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryRowOfAListFitsTheScreenAndKeepsItsIDAndTitle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab 世")), 0, 90, -1)
		columns, screen := rapid.IntRange(0, 10).Draw(t, "columns"), rapid.IntRange(40, 200).Draw(t, "screen")
		list := Table{Fit: true}
		for range 3 {
			row := append([]string{"k3f7qd2m"}, rapid.SliceOfN(text, columns, columns).Draw(t, "cells")...)
			list.Add(append(row, "Fix the cart"+text.Draw(t, "title"))...)
		}

		lines := list.Lines(screen)

		require.Len(t, lines, 3)
		for _, line := range lines {
			assert.LessOrEqual(t, ansi.StringWidth(line), screen)
			assert.Regexp(t, "^k3f7qd2m .*Fix the cart", line)
		}
	})
}

func TestATableThatLeavesNothingOutGoesOnUnderItsLastColumn(t *testing.T) {
	var facts Table
	facts.Add("notice", strings.Repeat("some words ", 4)+"/a/long-path")

	assert.Equal(t, []string{"notice  some words some words some words", "        some words /a/long-path"}, facts.Lines(40))
}
