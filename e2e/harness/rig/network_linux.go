package rig

import (
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// listenIn opens a port in a network namespace.
func listenIn(namespace, address string) (listener net.Listener, err error) {
	theirs, err := os.Open(namespace)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // It is never unlocked, so nothing else runs on this thread.
		err = unix.Setns(int(theirs.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			listener, err = net.Listen("tcp", address)
		}
	}()
	<-done
	return listener, err
}
