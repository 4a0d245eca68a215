package harness

import (
	"fmt"
	"strings"
)

// NumberedLines returns one line of terminal output for each number from from to to. The format has one verb, for the number.
func NumberedLines(format string, from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, format+"\r\n", n)
	}
	return text.String()
}
