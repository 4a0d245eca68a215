// Package guest is andon inside a sandbox.
package guest

import (
	"errors"
	"io"
)

// Run is the guest. Its console is this process's input and output, and accept gives each
// connection from the bridge in turn. It returns only if it fails.
func Run(accept func() (io.ReadWriteCloser, error)) error { return errors.ErrUnsupported }
