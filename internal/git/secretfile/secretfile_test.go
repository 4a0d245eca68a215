package secretfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/internal/git/secretfile"
)

func TestSecretsAreRecognizedByNameAndTemplatesAreNot(t *testing.T) {
	t.Parallel()
	for _, name := range []string{".env", "api/.env.local", ".env-prod", "prod.env", ".ENV", "deploy/id_rsa", "cert.p12", ".aws/credentials"} {
		assert.True(t, secretfile.Likely(name, nil), name)
	}
	for _, name := range []string{".env.example", "sample.env", ".env.local.template", ".env.d.ts", ".envrc", "env.go", "id_rsa.pub", "cert.pem", "credentials"} {
		assert.False(t, secretfile.Likely(name, nil), name)
	}
	assert.False(t, secretfile.Likely(".env", []byte("\x00GITCRYPT\x00ciphertext")))
}

func TestKeysAreRecognizedByContentAndMentionsOfThemAreNot(t *testing.T) {
	t.Parallel()
	// The samples are put together here so that this file does not match.
	header := "-----BEGIN RSA PRIVATE" + " KEY-----"
	body := strings.Repeat("Ab1", 20)
	for _, content := range []string{
		header + "\nshort\n",
		"a certificate\n" + header + "\r\n" + body,
		"a certificate\n" + header + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n" + body,
		`{"private_key": "` + header + `\n` + body + `"}`,
		"token: ghp_" + body,
		"//registry.example.com/:_authToken=" + body,
	} {
		assert.True(t, secretfile.Likely("notes", []byte(content)), content)
	}
	for _, content := range []string{
		`if strings.HasPrefix(text, "` + header + `") {`,
		"-----BEGIN CERTIFICATE-----\n" + body,
		"//registry.example.com/:_authToken=${NPM_TOKEN}",
	} {
		assert.False(t, secretfile.Likely("notes", []byte(content)), content)
	}
}
