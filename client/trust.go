package client

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// CAVariable names a PEM file of authorities to trust beside the system's.
const CAVariable = "ANDON_CA"

// Roots gives the system's authorities and those in a PEM file. With no file it gives nil, which stands for the system's.
func Roots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err == nil { // Some editors start a file with a byte order mark.
		pem, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), pem)
	}
	if err != nil {
		return nil, fmt.Errorf("can't read the certificate authority: %w\ncheck %s", err, CAVariable)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no certificate\nname a PEM file in %s", file, CAVariable)
	}
	return roots, nil
}

// Trust says whose certificates the client takes. Call it before any request.
func (c *Client) Trust(roots *x509.CertPool) {
	if transport, ok := c.http.Transport.(*http.Transport); ok {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
}
