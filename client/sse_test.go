package client

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

// referenceParse follows "Interpreting an event stream" in the HTML standard, step by step.
func referenceParse(stream string) (dispatched [][2]string) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\uFEFF")), "\n")
	var eventType, data string
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if data != "" {
				dispatched = append(dispatched, [2]string{cmp.Or(eventType, "message"), strings.TrimSuffix(data, "\n")})
			}
			eventType, data = "", ""
		case field == "event":
			eventType = value
		case field == "data":
			data += value + "\n"
		}
	}
	return dispatched
}

func FuzzAStreamIsReadAsTheStandardSaysHoweverItIsSplit(f *testing.F) {
	for _, seed := range []string{
		"\uFEFFevent: a\ndata: 1\n\n\uFEFFdata: 2\n\n",
		"data:1\r\rdata:  2\r\ndata\r\n\r\ndata: 3\n\r\r\n\n",
		": comment\n\nevent: no data\n\nid: 7\nretry: 1\ndata\n\nData: x\ndata : x\n\ndata: cut short\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		for _, split := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			var dispatched [][2]string
			events := eventReader{in: bufio.NewReaderSize(split, 16)}
			for m, err := events.next(); err == nil; m, err = events.next() {
				if m.data != nil || m.name != "" {
					dispatched = append(dispatched, [2]string{m.name, string(m.data)})
				}
			}
			require.Equal(t, referenceParse(stream), dispatched)
		}
	})
}
