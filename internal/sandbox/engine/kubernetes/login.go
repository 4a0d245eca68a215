package kubernetes

import (
	"crypto/sha256"
	"fmt"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // registers the auth provider "oidc"
	"k8s.io/client-go/rest"
)

// useAuthProvider sets up a kubeconfig's auth-provider, if it has one. client-go caches one provider for each
// cluster address until the process ends, so a worker would never see a new login. The address is used only as the
// cache's key, so a hash of the tokens is added to it.
func useAuthProvider(config *rest.Config) error {
	settings := config.AuthProvider
	if settings == nil {
		return nil
	}
	key := fmt.Sprintf("%s#%x", config.Host, sha256.Sum256([]byte(settings.Config["id-token"]+"\n"+settings.Config["refresh-token"])))
	provider, err := rest.GetAuthProvider(key, settings, config.AuthConfigPersister)
	if err != nil {
		return err
	}
	config.AuthProvider = nil
	config.Wrap(provider.WrapTransport)
	return nil
}
