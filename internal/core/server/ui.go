package server

import (
	"io/fs"
	"net/http"
	"regexp"
	"strings"
)

// pagePaths matches the paths, other than "/", at which a browser gets the UI's page. Some are API routes too.
var pagePaths = regexp.MustCompile(`^/sessions(/[^/]+(/term)?)?/?$`)

// findUIFile returns the name of the UI's file that a request asks for. It returns false if the request is not for the UI.
func findUIFile(ui fs.FS, r *http.Request) (name string, ok bool) {
	if ui == nil || !isRead(r) {
		return "", false
	}
	name = strings.TrimPrefix(r.URL.Path, "/")
	if name == "" || (pagePaths.MatchString(r.URL.Path) && strings.Contains(r.Header.Get("Accept"), "text/html")) {
		name = "index.html"
	}
	// The UI's files need no token, so hidden ones, such as .git and .env in a custom UI's folder, are never served.
	if strings.Contains("/"+name, "/.") {
		return "", false
	}
	info, err := fs.Stat(ui, name)
	return name, err == nil && info.Mode().IsRegular()
}
