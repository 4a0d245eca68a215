package worker

import (
	"errors"
	"maps"
	"math/rand/v2"
	"net"
	"sync"
)

// Sessions' ports lie below those that the system hands out for outgoing connections.
const (
	firstPort = 20000
	portCount = 10000
)

// ports gives each live session a port of its own, for a dev server.
type ports struct {
	mu     sync.Mutex
	owners map[int]string
}

// reserve gives a session the port that it had, unless another has it now.
func (p *ports) reserve(sessionID string, had int) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owners == nil {
		p.owners = map[int]string{}
	}
	if owner := p.owners[had]; had != 0 && (owner == "" || owner == sessionID) {
		p.owners[had] = sessionID
		return had, nil
	}
	start := rand.IntN(portCount)
	for i := range portCount {
		if port := firstPort + (start+i)%portCount; p.owners[port] == "" && isFree(port) {
			p.owners[port] = sessionID
			return port, nil
		}
	}
	return 0, errors.New("no port is free for the session's ANDON_PORT")
}

func (p *ports) release(sessionID string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.owners, func(_ int, owner string) bool { return owner == sessionID })
}

func isFree(port int) bool {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	return err == nil && listener.Close() == nil
}
