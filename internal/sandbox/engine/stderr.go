package engine

import (
	"errors"
	"strings"
)

const maxStderrSize = 1024

// Stderr is a writer that keeps the start of a program's error output.
type Stderr struct{ text []byte }

func (c *Stderr) Write(p []byte) (int, error) {
	c.text = append(c.text, p[:min(len(p), maxStderrSize-len(c.text))]...)
	return len(p), nil
}

// ErrorOr returns the output as a one-line error, or err if there was no output.
func (c *Stderr) ErrorOr(err error) error {
	if words := strings.Fields(strings.ToValidUTF8(string(c.text), "")); len(words) > 0 {
		return errors.New(strings.Join(words, " "))
	}
	return err
}
