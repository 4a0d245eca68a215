package microvm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// acceptor returns the next connection from the host.
type acceptor = func() (io.ReadWriteCloser, error)

func listen(p plan) (acceptor, error) {
	if p.Vsock {
		return listenOnVsock()
	}
	accept, err := listenOnPort()
	if err != nil {
		return nil, err
	}
	return accept, moveConsoleToPort()
}

func listenOnVsock() (acceptor, error) {
	if err := loadModules("vsock"); err != nil {
		return nil, err
	}
	listener, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(unix.Bind(listener, &unix.SockaddrVM{CID: unix.VMADDR_CID_ANY, Port: vsockPort}), unix.Listen(listener, 4)); err != nil {
		return nil, err
	}
	return func() (io.ReadWriteCloser, error) {
		for {
			conn, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
			if err == nil {
				return os.NewFile(uintptr(conn), "vsock"), nil
			}
			if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ECONNABORTED) {
				return nil, err
			}
		}
	}, nil
}

func listenOnPort() (acceptor, error) {
	if err := loadModules("port"); err != nil {
		return nil, err
	}
	file, err := openPort(streamPort, unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	return servePort(&port{Writer: file, raw: raw, hostAway: true}), nil
}

// moveConsoleToPort moves this process's input and output to a virtio port. Only its errors stay on the kernel's
// console.
func moveConsoleToPort() error {
	file, err := openPort(consolePort, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(unix.Dup3(int(file.Fd()), unix.Stdin, 0), unix.Dup3(int(file.Fd()), unix.Stdout, 0))
}

func openPort(number, flags int) (*os.File, error) {
	// The driver adds the port a moment after it loads. The host's boot timeout bounds this wait.
	for {
		if paths, _ := filepath.Glob(fmt.Sprint("/dev/vport*p", number)); len(paths) > 0 {
			if file, err := os.OpenFile(paths[0], os.O_RDWR|flags, 0); !errors.Is(err, unix.ENXIO) {
				return file, err
			}
		}
		time.Sleep(time.Millisecond)
	}
}

// port is the guest's end of a virtio port. The driver returns an end of file for as long as the host is
// disconnected. Read returns it only once, and then waits.
type port struct {
	io.Writer
	raw      syscall.RawConn
	hostAway bool
}

func (p *port) Read(buffer []byte) (n int, err error) {
	waitErr := p.raw.Read(func(fd uintptr) (done bool) {
		n, err = unix.Read(int(fd), buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			// Only EAGAIN shows that the host is connected. Data can arrive before the driver learns of the connection.
			p.hostAway = false
			return false
		case n == 0:
			done = !p.hostAway
			p.hostAway = true
			err = io.EOF
			return done
		}
		return true
	})
	return max(n, 0), cmp.Or(waitErr, err)
}
