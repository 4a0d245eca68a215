package harness

import (
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/andon/andon/api"
	"github.com/andon/andon/client"
)

// NewToken makes a named token.
func (a *Andon) NewToken(name string, role api.TokenRole, tenant string) api.IssuedToken {
	a.t.Helper()
	issued, err := a.Client.CreateToken(a.Context(), api.NewToken{Name: name, Role: role, Tenant: tenant})
	require.NoError(a.t, err)
	return issued
}

// As gives the installation as another token's holder meets it: its requests, sessions and commands use that token.
func (a *Andon) As(token string) *Andon {
	other := *a
	other.Token, other.Client = token, client.New(a.URL, token)
	other.Env = append(slices.Clone(a.Env), client.URLVariable+"="+a.URL, client.TokenVariable+"="+token)
	return &other
}

// InBrowser gives the token of a browser that this caller has signed in.
func (a *Andon) InBrowser() string {
	a.t.Helper()
	code, err := a.Client.NewSignInCode(a.Context())
	require.NoError(a.t, err)
	token, err := client.New(a.URL, "").SignIn(a.Context(), code)
	require.NoError(a.t, err)
	return token
}
