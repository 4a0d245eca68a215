package session

import (
	"maps"
	"math/rand/v2"
	"net"
	"sync"

	"github.com/andon/andon/api"
)

// The sessions' ports are below the range that the system uses for outgoing connections.
const (
	firstPort = 20000
	portCount = 10000
)

const codeNoFreePort = "no_free_port"

// Ports reserves a port for each running session and check, for a dev server. The zero value is ready to use.
type Ports struct {
	mu     sync.Mutex
	owners map[int]string
}

// Reserve returns a port for the owner. It returns previous, unless previous is 0 or another owner has that port now.
func (p *Ports) Reserve(owner string, previous int) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owners == nil {
		p.owners = map[int]string{}
	}
	if current := p.owners[previous]; previous != 0 && (current == "" || current == owner) {
		p.owners[previous] = owner
		return previous, nil
	}
	start := rand.IntN(portCount)
	for i := range portCount {
		if port := firstPort + (start+i)%portCount; p.owners[port] == "" && isFree(port) {
			p.owners[port] = owner
			return port, nil
		}
	}
	return 0, api.Failure(codeNoFreePort, "no port is free for the session's ANDON_PORT")
}

// Release frees all of an owner's ports.
func (p *Ports) Release(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.owners, func(_ int, current string) bool { return current == owner })
}

func isFree(port int) bool {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return false
	}
	return listener.Close() == nil
}
