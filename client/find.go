package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/andon/andon/api"
)

// The environment variables that Find reads.
const (
	// URLVariable holds the core's URL, or a comma-separated list of cores.
	URLVariable = "ANDON_URL"
	// TokenVariable holds the caller's token.
	TokenVariable = "ANDON_TOKEN"
	// SessionVariable is set inside a session, to the session's id.
	SessionVariable = "ANDON_SESSION"
	// StandbysVariable is set inside a session, to the URLs of the other cores that its worker knows.
	StandbysVariable = "ANDON_STANDBYS"
)

// Find returns a client for the core in ANDON_URL and ANDON_TOKEN. If neither is set,
// it returns [Local] for the data folder. It makes no request.
//
// Inside a session it never uses the data folder, because the token there is the operator's.
func Find(dataDir string) (*Client, error) {
	coreURL := os.Getenv(URLVariable)
	token := os.Getenv(TokenVariable)
	inSession := os.Getenv(SessionVariable) != ""
	switch {
	case coreURL != "" && token != "":
		if standbys := os.Getenv(StandbysVariable); standbys != "" && inSession {
			coreURL += "," + standbys
		}
		return newFromVariables(coreURL, token)
	case inSession:
		return nil, api.Failure(codeInsideSession, "this is inside a session (%s is set), where the operator's token in %s is not used", SessionVariable, api.CoreFileName).
			WithHint("run this in a terminal of your own, or set %s and %s", URLVariable, TokenVariable)
	case coreURL != "" || token != "":
		return nil, api.Failure(codeBadCoreAddress, "only one of %s and %s is set", URLVariable, TokenVariable).
			WithHint("set both, or neither to use the core on this machine")
	}
	return Local(dataDir), nil
}

// newFromVariables is New for values from the environment. It checks the URLs, and trusts the CAs in ANDON_CA.
func newFromVariables(coreURL, token string) (*Client, error) {
	for _, each := range parseCoreList(coreURL).urls {
		if !isHTTPURL(each) {
			return nil, api.Failure(codeBadCoreAddress, "%s is %q, which is not an HTTP URL", URLVariable, coreURL).
				WithHint("write it like http://127.0.0.1:7420")
		}
	}
	roots, err := Roots(os.Getenv(CAVariable))
	if err != nil {
		return nil, err
	}
	c := New(coreURL, token)
	c.Trust(roots)
	return c, nil
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// Local returns a client for the core that uses a data folder, with the operator's token.
// It looks the core up for each request, so the client still works if the core starts later, or restarts.
func Local(dataDir string) *Client {
	return newClient(func() (api.CoreFile, error) { return readCoreFile(dataDir) })
}

// Core returns the URL and token that the next request would use. PID is zero unless the
// core was found through its data folder.
func (c *Client) Core() (api.CoreFile, error) { return c.locate() }

func readCoreFile(dataDir string) (api.CoreFile, error) {
	path := filepath.Join(dataDir, api.CoreFileName)
	var core api.CoreFile
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return core, ErrNoCore
	}
	if err != nil {
		return core, fmt.Errorf("can't find the core: %w", err)
	}
	if err := json.Unmarshal(data, &core); err != nil {
		return api.CoreFile{}, fmt.Errorf("%w, or %s is damaged: %w", ErrNoCore, path, err)
	}
	// The token stays valid after the core exits, so it must not be sent to a program that took over the port.
	if core.PID <= 0 || syscall.Kill(core.PID, 0) != nil {
		return api.CoreFile{}, ErrNoCore
	}
	return core, nil
}
