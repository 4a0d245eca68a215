package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/andon/andon/internal/core/server/limits"
)

// Network says how the core is reached.
type Network struct {
	Listen          string
	TLSCert, TLSKey string // files
	BehindProxy     bool   // which provides TLS
	PublicURL       string // where browsers and workers reach it, if not at Listen
}

// ports are where a core listens.
type ports struct {
	listeners []net.Listener
	local     string   // plain HTTP on loopback, for core.json, the plugins and the built-in worker's sessions
	public    string   // for links
	hosts     []string // the names that come with them
}

func (p *ports) close() {
	for _, listener := range p.listeners {
		listener.Close()
	}
}

// listen leaves loopback only under TLS, since the API is a remote shell.
// lastLocal is the local URL of the last run, which sessions may still have.
func (n Network) listen(ctx context.Context, lastLocal string) (*ports, error) {
	address, err := net.ResolveTCPAddr("tcp", n.Listen)
	if err != nil {
		return nil, fmt.Errorf("can't listen on %q: %w\ngive a host and a port, such as 127.0.0.1:7420", n.Listen, err)
	}
	if !address.IP.IsLoopback() && n.TLSCert == "" && !n.BehindProxy {
		return nil, fmt.Errorf("won't listen on %s: other machines would reach a shell without TLS\n"+
			"pass --tls-cert and --tls-key, or --behind-proxy if a proxy in front provides TLS", n.Listen)
	}
	p := &ports{}
	p.public, p.hosts, err = n.public()
	if err != nil {
		return nil, err
	}
	var cert *certificate
	if n.TLSCert != "" {
		cert, err = loadCertificate(n.TLSCert, n.TLSKey)
		if err != nil {
			return nil, err
		}
	}
	listener, err := listenOn(ctx, address.String())
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	switch {
	case cert != nil:
		names := cert.names()
		p.hosts = append(p.hosts, names...)
		host := cmp.Or(append(names, "localhost")...)
		if slices.Contains(names, address.IP.String()) {
			host = address.IP.String()
		}
		p.public = cmp.Or(p.public, "https://"+net.JoinHostPort(host, port))
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: cert.get, NextProtos: []string{"h2", "http/1.1"}})
	case address.IP.IsLoopback():
		p.local = "http://" + listener.Addr().String()
	case address.IP == nil || address.IP.IsUnspecified():
		p.local = "http://127.0.0.1:" + port
	}
	p.listeners = append(p.listeners, listener)
	if p.local == "" {
		if err := p.addLoopback(ctx, lastLocal); err != nil {
			p.close()
			return nil, err
		}
	}
	p.public = cmp.Or(p.public, p.local)
	return p, nil
}

// public checks the URL that was given, if any.
func (n Network) public() (origin string, hosts []string, _ error) {
	if n.PublicURL == "" && n.BehindProxy {
		return "", nil, errors.New("behind a proxy, the core must know its public address\npass it too, like --url https://andon.example.com")
	} else if n.PublicURL == "" {
		return "", nil, nil
	}
	origin = strings.ToLower(strings.TrimSuffix(n.PublicURL, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || u.Scheme != "https" && u.Scheme != "http" {
		return "", nil, errors.New("--url is not the address of a site\nwrite it like https://andon.example.com, with no path")
	}
	if u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return "", nil, fmt.Errorf("--url is %s, where tokens would travel without TLS\nuse https", origin)
	}
	return origin, []string{u.Hostname()}, nil
}

// addLoopback spares this machine's clients a certificate that is for another name.
func (p *ports) addLoopback(ctx context.Context, last string) error {
	port := 0
	if u, err := url.Parse(last); err == nil {
		port, _ = strconv.Atoi(u.Port())
	}
	listener, err := listenOn(ctx, "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		listener, err = listenOn(ctx, "127.0.0.1:0")
		if err != nil {
			return err
		}
	}
	p.listeners, p.local = append(p.listeners, listener), "http://"+listener.Addr().String()
	return nil
}

func listenOn(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("can't listen on %s: the port is in use\nend what is using it, or choose another with --listen", address)
	}
	if err != nil {
		return nil, fmt.Errorf("can't listen on %s: %w", address, err)
	}
	return limits.Listener(listener), nil
}
