package engine

import (
	"errors"
	"strings"
)

const complaintLimit = 1024

// Complaint keeps the start of what a program in a box writes to its standard error.
type Complaint struct{ text []byte }

func (c *Complaint) Write(p []byte) (int, error) {
	c.text = append(c.text, p[:min(len(p), complaintLimit-len(c.text))]...)
	return len(p), nil
}

// Or gives the complaint as an error or, if there was none, err.
func (c *Complaint) Or(err error) error {
	if words := strings.Fields(strings.ToValidUTF8(string(c.text), "")); len(words) > 0 {
		return errors.New(strings.Join(words, " "))
	}
	return err
}
