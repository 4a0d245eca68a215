package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/core/server/limits"
)

// Network says how the core is reached.
type Network struct {
	Listen          string
	TLSCert, TLSKey string // file paths
	BehindProxy     bool   // a proxy in front provides TLS
	PublicURL       string // where browsers and workers reach the core, if that differs from Listen
}

// endpoints are the listeners of a core, and the URLs that reach them.
type endpoints struct {
	listeners []net.Listener
	local     string   // plain HTTP on loopback, for core.json, the plugins and the built-in worker's sessions
	public    string   // the URL for the links that users get
	hosts     []string // the host names in the public URL and the certificate
}

func (p *endpoints) close() {
	for _, listener := range p.listeners {
		listener.Close()
	}
}

// listen opens the listeners. An address other than loopback needs TLS or a proxy, because the API provides shell
// access. lastLocal is the local URL of the previous process, which running sessions may still use.
func (n Network) listen(ctx context.Context, lastLocal string) (*endpoints, error) {
	address, err := net.ResolveTCPAddr("tcp", n.Listen)
	if err != nil {
		return nil, api.Failure(codeCannotListen, "can't listen on %q: %w", n.Listen, err).WithHint("give a host and a port, such as 127.0.0.1:7420")
	}
	if !address.IP.IsLoopback() && n.TLSCert == "" && !n.BehindProxy {
		return nil, api.Failure(codeNeedsTLS, "won't listen on %s: other machines would reach a shell without TLS", n.Listen).
			WithHint("pass --tls-cert and --tls-key, or --behind-proxy if a proxy in front provides TLS")
	}
	p := &endpoints{}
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

// public validates PublicURL, if it is set, and returns its origin and host name.
func (n Network) public() (origin string, hosts []string, _ error) {
	if n.PublicURL == "" && n.BehindProxy {
		return "", nil, api.Failure(codeBadPublicURL, "behind a proxy, the core must know its public address").
			WithHint("pass it too, like --url https://andon.example.com")
	}
	if n.PublicURL == "" {
		return "", nil, nil
	}
	origin = strings.ToLower(strings.TrimSuffix(n.PublicURL, "/"))
	u, err := url.Parse(origin)
	if err != nil || u.Hostname() == "" || origin != u.Scheme+"://"+u.Host || u.Scheme != "https" && u.Scheme != "http" {
		return "", nil, api.Failure(codeBadPublicURL, "--url is not the address of a site").
			WithHint("write it like https://andon.example.com, with no path")
	}
	if u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return "", nil, api.Failure(codeNeedsTLS, "--url is %s, where tokens would travel without TLS", origin).WithHint("use https")
	}
	return origin, []string{u.Hostname()}, nil
}

// addLoopback adds a plain HTTP listener on loopback, so that local clients don't get a certificate for another host
// name. last is the previous process's local URL, whose port is reused if it is free.
func (p *endpoints) addLoopback(ctx context.Context, last string) error {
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
	p.listeners = append(p.listeners, listener)
	p.local = "http://" + listener.Addr().String()
	return nil
}

func listenOn(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, api.Failure(codeCannotListen, "can't listen on %s: the port is in use", address).
			WithHint("end what is using it, or choose another with --listen")
	}
	if err != nil {
		return nil, api.Failure(codeCannotListen, "can't listen on %s: %w", address, err)
	}
	return limits.Listener(listener), nil
}
