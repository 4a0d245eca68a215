package harness

import (
	"fmt"
	"strings"
)

// NumberedLines returns one line of terminal output for each number from first to last.
// The format has one verb, for the number.
func NumberedLines(format string, first, last int) string {
	var text strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&text, format+"\r\n", n)
	}
	return text.String()
}
