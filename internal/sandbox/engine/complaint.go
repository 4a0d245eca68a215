package engine

import (
	"errors"
	"strings"
)

const complaintLimit = 1024

// Stderr is a writer that keeps the start of a program's error output.
type Complaint struct{ text []byte }

func (c *Complaint) Write(p []byte) (int, error) {
	c.text = append(c.text, p[:min(len(p), complaintLimit-len(c.text))]...)
	return len(p), nil
}

// ErrorOr returns the output as a one-line error, or err if there was no output.
func (c *Complaint) Or(err error) error {
	if words := strings.Fields(strings.ToValidUTF8(string(c.text), "")); len(words) > 0 {
		return errors.New(strings.Join(words, " "))
	}
	return err
}
