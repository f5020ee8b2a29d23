package server

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"os"
	"sync"
	"time"
)

// rereadAfter keeps a flood of handshakes from becoming one of file reads.
const rereadAfter = time.Second

// Certificate is a key pair that follows its two files, so that a rotation needs no restart.
type Certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	read    time.Time
	failing bool
}

// LoadCertificate reads the files for the first time.
func LoadCertificate(certFile, keyFile string, log *slog.Logger) (*Certificate, error) {
	c := &Certificate{certFile: certFile, keyFile: keyFile, log: log}
	return c, c.reread()
}

func (c *Certificate) reread() error {
	c.read = time.Now()
	var pems [2][]byte
	for i, file := range []string{c.certFile, c.keyFile} {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		// Behind a byte order mark, the first PEM block would be skipped.
		pems[i] = bytes.TrimPrefix(content, []byte("\uFEFF"))
	}
	pair, err := tls.X509KeyPair(pems[0], pems[1])
	if err != nil {
		return err
	}
	if c.current == nil || !pair.Leaf.Equal(c.current.Leaf) {
		c.log.Info("loaded the TLS certificate", "names", pair.Leaf.DNSNames, "expires", pair.Leaf.NotAfter)
	}
	c.current = &pair
	return nil
}

// get keeps the last good pair while the files are broken, or only one of them is new.
func (c *Certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) > rereadAfter {
		err := c.reread()
		if err != nil && !c.failing {
			c.log.Warn("keeping the previous TLS certificate", "error", err)
		}
		c.failing = err != nil
	}
	return c.current, nil
}
