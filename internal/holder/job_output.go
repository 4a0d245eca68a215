package holder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

const (
	// maxJobOutput is how many bytes a job may write before it is ended, so that it can't fill the disk.
	maxJobOutput  = 256 << 20
	jobBufferSize = 64 << 10
	// maxPipeSize is the most bytes that a pipe can hold.
	maxPipeSize = 1 << 20
)

// jobOutput copies what a job writes from a pipe into a file. If the job wrote to the file
// directly, it could ignore a failed write, and nobody would know that its output has a gap.
type jobOutput struct {
	writeEnd *os.File // the job's end of the pipe
	readEnd  *os.File
	file     *os.File
	tooLarge chan struct{} // closed when the job has written more than maxJobOutput
	copyDone chan struct{}

	// Only the copying goroutine may use these fields until copyDone is closed.
	total    int64 // the bytes that the job has written
	lost     int64 // the bytes that could not be saved
	unmarked int64 // the lost bytes that the file does not mention yet
	cause    error // why bytes were last lost
}

func openJobOutput(path string) (*jobOutput, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	o := &jobOutput{file: file, tooLarge: make(chan struct{}), copyDone: make(chan struct{})}
	o.readEnd, o.writeEnd, err = os.Pipe()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go o.copy()
	return o, nil
}

func (o *jobOutput) copy() {
	defer close(o.copyDone)
	buffer := make([]byte, jobBufferSize)
	for {
		n, err := o.readEnd.Read(buffer)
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
	if err := o.markGap(); err != nil {
		o.lose(len(output), err)
		return
	}
	if written, err := o.file.Write(output); err != nil {
		o.lose(len(output)-written, err)
	}
}

func (o *jobOutput) lose(count int, cause error) {
	o.lost += int64(count)
	o.unmarked += int64(count)
	o.cause = cause
}

// markGap writes a line into the file that says how much output is missing at this point, if any is.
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

// close saves the rest of the job's output, and returns an error if any output was lost.
//
// It does not wait for the end of the pipe, because a sandbox's bridge keeps the pipe open.
// It also leaves the pipe open, because a write to a closed pipe would kill the bridge.
func (o *jobOutput) close() error {
	defer o.file.Close()
	_ = o.readEnd.SetReadDeadline(time.Now()) // This ends the copy. Pipes always support deadlines.
	<-o.copyDone
	o.saveUnread()
	if o.lost == 0 {
		return nil
	}
	_ = o.markGap() // The returned error also reports the gap.
	if pathErr, ok := errors.AsType[*fs.PathError](o.cause); ok {
		o.cause = pathErr.Err
	}
	return fmt.Errorf("%d bytes of its output could not be saved in the data folder: %w", o.lost, o.cause)
}

// saveUnread saves what is still in the pipe. It makes the system call itself, because the read deadline has passed.
func (o *jobOutput) saveUnread() {
	raw, err := o.readEnd.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) { // Control fails only on a closed file.
		unread := make([]byte, maxPipeSize)
		n, _ := syscall.Read(int(fd), unread) // The pipe is non-blocking, so this fails if it is empty.
		if n > 0 {
			o.save(unread[:n])
		}
	})
}
