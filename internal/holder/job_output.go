package holder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// maxJobOutput ends a job before it fills the disk.
const maxJobOutput = 256 << 20

// jobOutput copies what a job writes from a pipe into a file. A job that wrote to the
// file itself could ignore a failure, and nobody would know that its output has a gap.
type jobOutput struct {
	input    *os.File      // the job's end of the pipe
	tooLarge chan struct{} // closed once the job has written more than maxJobOutput

	pipe, file *os.File
	copied     chan struct{}

	// These belong to the copying goroutine, until copied is closed.
	total, lost int64
	unmarked    int64 // the lost bytes that the file does not mention yet
	cause       error
}

func openJobOutput(path string) (*jobOutput, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	o := &jobOutput{file: file, tooLarge: make(chan struct{}), copied: make(chan struct{})}
	o.pipe, o.input, err = os.Pipe()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go o.copy()
	return o, nil
}

func (o *jobOutput) copy() {
	defer close(o.copied)
	buffer := make([]byte, 64<<10)
	for {
		n, err := o.pipe.Read(buffer)
		if err != nil {
			return
		}
		o.save(buffer[:n])
	}
}

func (o *jobOutput) save(output []byte) {
	if o.total > maxJobOutput {
		return
	}
	o.total += int64(len(output))
	if o.total > maxJobOutput {
		close(o.tooLarge)
	}
	written, err := 0, o.markGap()
	if err == nil {
		written, err = o.file.Write(output)
	}
	if err != nil {
		o.lost += int64(len(output) - written)
		o.unmarked += int64(len(output) - written)
		o.cause = err
	}
}

// markGap notes in the file where output is missing.
func (o *jobOutput) markGap() error {
	if o.unmarked == 0 {
		return nil
	}
	_, err := fmt.Fprintf(o.file, "\n[andon: %d bytes of output could not be saved]\n", o.unmarked)
	if err == nil {
		o.unmarked = 0
	}
	return err
}

// close saves what the job has written, and says what is missing, if anything is.
// It does not wait for the pipe's end, which a sandbox's bridge keeps open,
// and it leaves the pipe open, since a write to a closed one would kill the bridge.
func (o *jobOutput) close() error {
	defer o.file.Close()
	_ = o.pipe.SetReadDeadline(time.Now()) // A pipe always takes one.
	<-o.copied
	o.saveUnread()
	if o.lost == 0 {
		return nil
	}
	_ = o.markGap() // The error that we return says the same.
	if failure, ok := errors.AsType[*fs.PathError](o.cause); ok {
		o.cause = failure.Err
	}
	return fmt.Errorf("%d bytes of its output could not be saved in the data folder: %w", o.lost, o.cause)
}

func (o *jobOutput) saveUnread() {
	const largestPipe = 1 << 20
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // It fails only on a closed file.
		unread := make([]byte, largestPipe)
		if n, _ := syscall.Read(int(fd), unread); n > 0 { // It does not block.
			o.save(unread[:n])
		}
	})
}
