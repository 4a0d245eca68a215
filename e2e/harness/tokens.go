package harness

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// NewToken creates a named token.
func (a *Andon) NewToken(name string, role api.TokenRole, tenant string) api.IssuedToken {
	a.t.Helper()
	issued, err := a.Client.CreateToken(a.Context(), api.NewToken{Name: name, Role: role, Tenant: tenant})
	require.NoError(a.t, err)
	return issued
}

// As returns a copy of the installation whose requests, sessions and commands use another token.
func (a *Andon) As(token string) *Andon {
	other := *a
	other.Token = token
	other.Client = client.New(a.URL, token)
	other.Env = append(slices.Clone(a.Env), client.URLVariable+"="+a.URL, client.TokenVariable+"="+token)
	return &other
}

// SignInBrowser signs a browser in as the caller, and returns the browser's token.
func (a *Andon) SignInBrowser() string {
	a.t.Helper()
	code, err := a.Client.NewSignInCode(a.Context())
	require.NoError(a.t, err)
	token, err := client.New(a.URL, "").SignIn(a.Context(), code)
	require.NoError(a.t, err)
	return token
}
