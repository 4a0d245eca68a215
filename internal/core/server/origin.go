package server

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andon/andon/api"
)

const contentSecurityPolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// checkOrigin keeps other websites from using the core. The Host check stops DNS rebinding, and the
// Origin check stops another page, such as an agent's dev server, from calling the API.
// It returns true if it has answered the request itself, with a refusal or as a CORS preflight.
func (o *Options) checkOrigin(w http.ResponseWriter, r *http.Request) (answered bool) {
	origin := r.Header.Get("Origin")
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Vary", "Origin, Accept")

	switch {
	case !o.acceptsHost(r):
		writeProblem(w, api.NewProblem(http.StatusForbidden, api.CodeForeignHost, "this core does not answer to the host %.100q", r.Host).
			WithHint("add it to allowed_hosts in the config, and restart the core"))
		return true
	case origin == "" || isOwnOrigin(origin, r.Host) || strings.EqualFold(origin, o.URL):
		return false
	case !containsFold(o.AllowedOrigins, origin):
		writeProblem(w, api.NewProblem(http.StatusForbidden, api.CodeForeignOrigin, "pages from %.100q may not call this core", origin).
			WithHint("add it to allowed_origins in the config, and restart the core"))
		return true
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", api.TruncatedHeader)
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+api.NonceHeader)
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// acceptsHost reports whether the core accepts a request's Host. It accepts the IP address that the request
// arrived at, which health probes send. That is safe, because DNS rebinding needs a host name.
func (o *Options) acceptsHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	ip := net.ParseIP(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	isOwnAddress := local != nil && local.IP.Equal(ip)
	return strings.EqualFold(name, "localhost") || ip.IsLoopback() || isOwnAddress ||
		containsFold(o.AllowedHosts, name) || containsFold(o.AllowedHosts, r.Host)
}

// isOwnOrigin accepts either scheme, because a proxy in front of the core may provide TLS.
func isOwnOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

func containsFold(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, item) })
}
