package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

// A comment records where in the diff it was written, so that the web page can find its line after the
// file has changed. web/src/features/diff/anchor.ts records the same information, and uses it to find
// the line.

// maxExcerpt is how many characters of a line are compared with a comment's excerpt.
const maxExcerpt = 500

// isSameLine reports whether two comments name the same line, with the same text.
func isSameLine(a, b api.NewComment) bool {
	return a.Path == b.Path && a.Line == b.Line && a.Excerpt == b.Excerpt && (a.Side == "old") == (b.Side == "old")
}

// Occurrences returns a comment's line, and the nearest other lines with the same text, in
// the order of the file. It returns nil if the patch does not show that line.
func Occurrences(patch string, comment api.NewComment) []api.Occurrence {
	lines := parseSide(patch, comment.Side == "old")
	wanted := shorten(comment.Excerpt, maxExcerpt)
	if text, shown := lines[comment.Line]; !shown || shorten(text, maxExcerpt) != wanted {
		return nil
	}
	var numbers []int
	for number, text := range lines {
		if shorten(text, maxExcerpt) == wanted {
			numbers = append(numbers, number)
		}
	}
	distance := func(number int) int { return max(number-comment.Line, comment.Line-number) }
	slices.SortFunc(numbers, func(a, b int) int { return cmp.Or(distance(a)-distance(b), a-b) })
	numbers = numbers[:min(len(numbers), api.MaxOccurrences)]
	slices.Sort(numbers)

	var found []api.Occurrence
	for _, number := range numbers {
		found = append(found, api.Occurrence{Line: number, Before: neighbours(lines, number, -1), After: neighbours(lines, number, 1)})
	}
	return found
}

// neighbours returns the lines on one side of a line, nearest first, as far as the patch shows them. step is -1 or 1.
func neighbours(lines map[int]string, number, step int) []string {
	found := []string{}
	for i := 1; i <= api.MaxNeighbours; i++ {
		text, shown := lines[number+i*step]
		if !shown {
			break
		}
		found = append(found, shorten(text, api.MaxNeighbourLength))
	}
	return found
}

func shorten(text string, limit int) string {
	chars := []rune(strings.TrimSpace(text))
	return string(chars[:min(len(chars), limit)])
}

// parseSide returns the lines of the old or the new version that one file's patch shows, by number.
func parseSide(patch string, old bool) map[int]string {
	sign := "+"
	if old {
		sign = "-"
	}
	lines := map[int]string{}
	next := 0 // It stays zero before the first hunk, and on the side where the file does not exist.
	for line := range strings.SplitSeq(patch, "\n") {
		switch {
		case strings.HasPrefix(line, "@@ "):
			_, start, _ := strings.Cut(line, " "+sign)
			if _, err := fmt.Sscanf(start, "%d", &next); err != nil {
				next = 0
			}
		case next > 0 && (strings.HasPrefix(line, " ") || strings.HasPrefix(line, sign)):
			lines[next] = line[1:]
			next++
		}
	}
	return lines
}
