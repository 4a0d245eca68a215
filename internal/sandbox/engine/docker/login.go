package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"os/exec"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
)

// hubServer is the name under which logins to Docker Hub are stored.
const hubServer = "https://index.docker.io/v1/"

// loginFor returns what `docker login` stored for an image's registry, encoded for the engine. It returns "" if
// there is no login.
func loginFor(ctx context.Context, image string) (string, error) {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", err
	}
	server := reference.Domain(name)
	if server == "docker.io" {
		server = hubServer
	}
	var settings struct {
		Auths       map[string]registry.AuthConfig
		CredsStore  string
		CredHelpers map[string]string
	}
	readSettings("config.json", &settings)

	login := cmp.Or(settings.Auths[server], settings.Auths["https://"+server])
	if pair, err := base64.StdEncoding.DecodeString(login.Auth); err == nil && len(pair) > 0 {
		login.Username, login.Password, _ = strings.Cut(string(pair), ":")
	}
	if helper := cmp.Or(settings.CredHelpers[server], settings.CredsStore); helper != "" {
		login = cmp.Or(askHelper(ctx, helper, server), login)
	}
	if login == (registry.AuthConfig{}) {
		return "", nil
	}
	login.Auth = ""
	login.ServerAddress = server
	return authconfig.Encode(login)
}

// askHelper gets a login from a credential helper. The helper fails if it has no login for the server.
// askHelper then returns an empty login instead of an error, because the image may be public.
func askHelper(ctx context.Context, helper, server string) registry.AuthConfig {
	cmd := exec.CommandContext(ctx, "docker-credential-"+helper, "get")
	cmd.Stdin = strings.NewReader(server)
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	var kept struct{ Username, Secret string }
	if err == nil {
		err = json.Unmarshal(output, &kept)
	}
	switch {
	case err != nil:
		return registry.AuthConfig{}
	case kept.Username == "<token>":
		return registry.AuthConfig{IdentityToken: kept.Secret}
	}
	return registry.AuthConfig{Username: kept.Username, Password: kept.Secret}
}
