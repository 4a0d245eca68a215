package serve

import (
	"bytes"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/andon/andon/api"
)

// certificate rereads a certificate file and a key file at each handshake, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string

	mu        sync.Mutex
	cert, key []byte // the files' contents when last read, valid or not
	current   *tls.Certificate
}

func loadCertificate(certFile, keyFile string) (*certificate, error) {
	c := &certificate{certFile: certFile, keyFile: keyFile}
	if err := c.refresh(); err != nil {
		return nil, api.Failure(codeBadCertificate, "can't use the certificate: %w", err).
			WithHint("--tls-cert and --tls-key name PEM files, of a chain and of its key")
	}
	return c, nil
}

func (c *certificate) refresh() error {
	cert, certErr := readText(c.certFile)
	key, keyErr := readText(c.keyFile)
	if c.current != nil && bytes.Equal(cert, c.cert) && bytes.Equal(key, c.key) {
		return nil
	}
	c.cert, c.key = cert, key
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err == nil {
		c.current = &pair
	}
	return err
}

// readText reads a file without the byte order mark that some editors add.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	return text, err
}

// get returns the current certificate. If the files are invalid, as while they are being replaced, it returns the
// last valid one.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		slog.Warn("keeping the last certificate", "error", err)
	}
	return c.current, nil
}

// names returns the host names and IP addresses that the certificate is for, except wildcards.
func (c *certificate) names() []string {
	leaf := c.current.Leaf
	names := slices.DeleteFunc(slices.Clone(leaf.DNSNames), func(name string) bool { return strings.HasPrefix(name, "*") })
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	return names
}
