package microvm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/charmbracelet/x/ansi"

	"github.com/andon/andon/api"
)

const (
	// tailBytes is enough for a kernel panic with its trace, and the lines before it.
	tailBytes   = 8 << 10
	quotedLines = 6
	kernelPanic = "Kernel panic"
)

// console is the machine's console. Reads end when the hypervisor exits.
type console struct {
	machine       machine
	input, output *os.File
	tail          tail
}

func (m machine) openConsole() (*console, error) {
	input, err := os.OpenFile(m.file(inputFile), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	output, err := os.OpenFile(m.file(outputFile), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		input.Close()
		return nil, err
	}
	return &console{machine: m, input: input, output: output}, nil
}

func (c *console) Read(p []byte) (int, error) {
	n, err := c.output.Read(p)
	c.tail.add(p[:n])
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if at := bytes.LastIndex(c.tail, []byte(kernelPanic)); at >= 0 {
		// Save only that line. The lines before it are a program's output, and may hold secrets.
		line, _, _ := bytes.Cut(c.tail[at:], []byte("\n"))
		_ = os.WriteFile(c.machine.file(panicFile), line, 0o600) // Without the file, the stop reason has less detail.
	}
	return n, err
}

func (c *console) Write(p []byte) (int, error) { return c.input.Write(p) }

func (c *console) Close() error { return errors.Join(c.input.Close(), c.output.Close()) }

func (c *console) Resize(context.Context, api.Size) error { return errors.ErrUnsupported }

// await reads until the text has arrived.
func (c *console) await(text string) error {
	buffer := make([]byte, tailBytes/2)
	for !bytes.Contains(c.tail, []byte(text)) {
		if _, err := c.Read(buffer); err != nil {
			return err
		}
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) add(p []byte) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-tailBytes, 0):]
}

func (t *tail) Write(p []byte) (int, error) {
	t.add(p)
	return len(p), nil
}

// lastLines returns the last few lines of some output, joined into one. It leaves out the trace after a kernel
// panic.
func lastLines(output []byte) string {
	var lines []string
	for line := range strings.Lines(ansi.Strip(strings.ToValidUTF8(string(output), "?"))) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, ansi.Truncate(strings.Join(words, " "), 300, "…"))
		}
		if strings.Contains(line, kernelPanic) {
			break
		}
	}
	return strings.Join(lines[max(len(lines)-quotedLines, 0):], " | ")
}
