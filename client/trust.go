package client

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/andon/andon/api"
)

// CAVariable is the environment variable that names a PEM file of certificate
// authorities to trust, in addition to those that the system trusts.
const CAVariable = "ANDON_CA"

// Roots returns the system's certificate authorities together with those in a PEM file.
// If file is empty it returns nil, which means that only the system's authorities are trusted.
func Roots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := readWithoutBOM(file)
	if err != nil {
		return nil, api.Failure(codeBadCA, "can't read the certificate authority: %w", err).WithHint("check %s", CAVariable)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, api.Failure(codeBadCA, "%s holds no certificate", file).WithHint("name a PEM file in %s", CAVariable)
	}
	return roots, nil
}

// readWithoutBOM reads a text file, without the byte order mark that some editors put at its start.
func readWithoutBOM(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// Trust sets the certificate authorities that the client trusts. Call it before any request.
func (c *Client) Trust(roots *x509.CertPool) {
	if transport, ok := c.http.Transport.(*http.Transport); ok {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
}
