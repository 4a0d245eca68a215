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

// guard keeps other sites out, and reports whether a request is still to be answered. The Host check
// stops DNS rebinding, and the Origin check stops a page, such as an agent's dev server, from calling us.
func (o *Options) guard(w http.ResponseWriter, r *http.Request) bool {
	header, origin := w.Header(), r.Header.Get("Origin")
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Vary", "Origin, Accept")

	switch {
	case !o.answersTo(r):
		writeProblem(w, api.NewProblem(http.StatusForbidden, api.CodeForeignHost, "this core does not answer to the host %.100q", r.Host).
			WithHint("add it to allowed_hosts in the config, and restart the core"))
		return false
	case origin == "" || isOwnOrigin(origin, r.Host) || strings.EqualFold(origin, o.URL):
		return true
	case !containsFold(o.AllowedOrigins, origin):
		writeProblem(w, api.NewProblem(http.StatusForbidden, api.CodeForeignOrigin, "pages from %.100q may not call this core", origin).
			WithHint("add it to allowed_origins in the config, and restart the core"))
		return false
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", api.TruncatedHeader)
	if r.Method != http.MethodOptions {
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID, "+api.NonceHeader)
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return false
}

// answersTo also takes the address that the request came to, as a probe's does: no name can be rebound to make that.
func (o *Options) answersTo(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	ip := net.ParseIP(name)
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return strings.EqualFold(name, "localhost") || ip.IsLoopback() || local != nil && local.IP.Equal(ip) ||
		containsFold(o.AllowedHosts, name) || containsFold(o.AllowedHosts, r.Host)
}

// isOwnOrigin takes either scheme, since a proxy in front may provide TLS.
func isOwnOrigin(origin, host string) bool {
	return strings.EqualFold(origin, "http://"+host) || strings.EqualFold(origin, "https://"+host)
}

func containsFold(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, item) })
}
