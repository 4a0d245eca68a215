package server

import (
	"io/fs"
	"net/http"
	"regexp"
	"strings"
)

// pages are the addresses at which a browser gets the UI. Some are API routes too.
var pages = regexp.MustCompile(`^/sessions(/[^/]+(/term)?)?/?$`)

// serveUI answers a request for a page or for one of the UI's files, and
// reports whether the request was one.
func (s *server) serveUI(w http.ResponseWriter, r *http.Request) bool {
	if s.options.UI == nil || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return false
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" || pages.MatchString(r.URL.Path) && strings.Contains(r.Header.Get("Accept"), "text/html") {
		name = "index.html"
	}
	// Files need no token, so a folder's .git and .env stay out of reach.
	if info, err := fs.Stat(s.options.UI, name); err != nil || !info.Mode().IsRegular() || strings.Contains("/"+name, "/.") {
		return false
	}
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, s.options.UI, name)
	return true
}
