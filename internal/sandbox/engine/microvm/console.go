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
	// tailBytes holds a kernel's panic with its trace, and what came before.
	tailBytes   = 8 << 10
	quotedLines = 6
	kernelPanic = "Kernel panic"
)

// console is the serial line. Reading it ends when the hypervisor does.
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
		// Only that line: the ones before it are a program's, and may hold secrets.
		line, _, _ := bytes.Cut(c.tail[at:], []byte("\n"))
		_ = os.WriteFile(c.machine.file(panicFile), line, 0o600) // Without it, the fate is only less exact.
	}
	return n, err
}

func (c *console) Write(p []byte) (int, error) { return c.input.Write(p) }

func (c *console) Close() error { return errors.Join(c.input.Close(), c.output.Close()) }

func (c *console) Resize(context.Context, api.Size) error { return errors.ErrUnsupported }

// await reads until text has come.
func (c *console) await(text string) error {
	for buffer := make([]byte, tailBytes/2); !bytes.Contains(c.tail, []byte(text)); {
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

// lastLines quotes the end of some output on one line. It leaves out the trace after a kernel's panic.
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
