package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
)

// listen takes only a loopback address: the API is a remote shell, and has no TLS.
func listen(ctx context.Context, address string) (_ net.Listener, url string, _ error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("can't listen on %q: %w\ngive a host and a port, such as 127.0.0.1:7420", address, err)
	}
	if !resolved.IP.IsLoopback() {
		return nil, "", fmt.Errorf("won't listen on %s: other machines would reach a shell without TLS\n"+
			"listen on 127.0.0.1, and put an SSH tunnel or a TLS proxy in front", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", resolved.String())
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, "", fmt.Errorf("can't listen on %s: the port is in use\nend what is using it, or choose another with --listen", address)
	}
	if err != nil {
		return nil, "", fmt.Errorf("can't listen on %s: %w", address, err)
	}
	return listener, "http://" + listener.Addr().String(), nil
}
