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

// The variables that say where a core is, and who is asking.
const (
	URLVariable     = "ANDON_URL"
	TokenVariable   = "ANDON_TOKEN"
	SessionVariable = "ANDON_SESSION"
	// StandbysVariable has, in a session, the other cores that its worker knows of.
	StandbysVariable = "ANDON_STANDBYS"
)

// Find gives a client of the core in ANDON_URL and ANDON_TOKEN, or else of
// whichever core holds the data folder, now or later. It makes no request.
//
// Inside a session it never looks in the data folder, whose token is the operator's.
func Find(dataDir string) (*Client, error) {
	coreURL, token := os.Getenv(URLVariable), os.Getenv(TokenVariable)
	switch {
	case coreURL != "" && token != "":
		if standbys := os.Getenv(StandbysVariable); standbys != "" && os.Getenv(SessionVariable) != "" {
			coreURL += "," + standbys
		}
		for _, each := range coresAt(coreURL).urls {
			if u, err := url.Parse(each); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
				return nil, fmt.Errorf("%s is %q, which is not an HTTP URL\nwrite it like http://127.0.0.1:7420", URLVariable, coreURL)
			}
		}
		roots, err := Roots(os.Getenv(CAVariable))
		if err != nil {
			return nil, err
		}
		c := New(coreURL, token)
		c.Trust(roots)
		return c, nil
	case os.Getenv(SessionVariable) != "":
		return nil, fmt.Errorf("this is inside a session (%s is set), where the operator's token in %s is not used\n"+
			"run this in a terminal of your own, or set %s and %s", SessionVariable, api.CoreFileName, URLVariable, TokenVariable)
	case coreURL != "" || token != "":
		return nil, fmt.Errorf("only one of %s and %s is set\nset both, or neither to use the core on this machine", URLVariable, TokenVariable)
	}
	return Local(dataDir), nil
}

// Local gives a client of whichever core holds the data folder, with the operator's token.
func Local(dataDir string) *Client {
	return newClient(func() (api.CoreFile, error) { return readCoreFile(dataDir) })
}

// Core says where the client's next request would go. PID is zero unless the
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
	// The token outlasts the core, and anything may have taken the port since.
	if core.PID <= 0 || syscall.Kill(core.PID, 0) != nil {
		return api.CoreFile{}, ErrNoCore
	}
	return core, nil
}
