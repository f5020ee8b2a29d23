package lab

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	hubblePort   = "4244"
	hubbleTLSDir = stateDir + "/hubble-tls"
	relayAddress = "127.0.0.1:4245"
)

// Hubble is a server of flows that asks for a client certificate.
type Hubble struct{ Address, ServerName, CAFile, CertFile, KeyFile string }

func hubbleAt(address, serverName string) Hubble {
	return Hubble{address, serverName, hubbleTLSDir + "/ca.crt", hubbleTLSDir + "/client.crt", hubbleTLSDir + "/client.key"}
}

// Hubble returns that of the node's own agent.
func (n *Node) Hubble() Hubble {
	return hubbleAt(net.JoinHostPort(n.Address.String(), hubblePort), n.Name+".default.hubble-grpc.cilium.io")
}

// CutHubble resets every connection to the agent's Hubble, until restore is called.
func (n *Node) CutHubble(ctx context.Context) (restore func() error, err error) {
	rule := func(verb string) error {
		_, err := n.output(ctx, "", "iptables", "-w", verb, "INPUT", "-p", "tcp", "--dport", hubblePort, "-j", "REJECT", "--reject-with", "tcp-reset")
		return err
	}
	return func() error { return rule("-D") }, rule("-I")
}

// StartRelay runs the real Hubble Relay until ctx ends, and waits until it listens. A lab has room for one.
func (l *Lab) StartRelay(ctx context.Context) (Hubble, error) {
	c, ok := l.network.(*cilium)
	if !ok {
		return Hubble{}, fmt.Errorf("%s has no Hubble", l.Plugin.Name)
	}
	h := hubbleAt(relayAddress, "relay.hubble-relay.cilium.io")
	relay, err := startProcess("hubble-relay", exec.CommandContext(ctx, ciliumProgram("hubble-relay"), "serve", "--gops=false",
		"--listen-address", relayAddress, "--health-listen-address", "127.0.0.1:4222", "--retry-timeout", "1s",
		"--peer-service", "unix://"+filepath.Join(c.agents[l.Nodes[0]].dir, "hubble.sock"),
		"--tls-hubble-server-ca-files", h.CAFile, "--tls-hubble-client-cert-file", h.CertFile, "--tls-hubble-client-key-file", h.KeyFile,
		"--tls-relay-client-ca-files", h.CAFile, "--tls-relay-server-cert-file", hubbleTLSDir+"/server.crt", "--tls-relay-server-key-file", hubbleTLSDir+"/server.key"))
	if err != nil {
		return Hubble{}, err
	}
	return h, relay.await(ctx, func() error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", relayAddress)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// writeHubbleCertificates makes an authority, and certificates with the names that Cilium's chart gives them.
func writeHubbleCertificates() error {
	if err := os.Mkdir(hubbleTLSDir, 0o755); err != nil {
		return err
	}
	ca := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	caKey, err := writeCertificate("ca", ca, ca, nil)
	if err != nil {
		return err
	}
	_, serverErr := writeCertificate("server", &x509.Certificate{DNSNames: []string{"*.default.hubble-grpc.cilium.io", "*.hubble-relay.cilium.io"}}, ca, caKey)
	_, clientErr := writeCertificate("client", &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}, ca, caKey)
	return errors.Join(serverErr, clientErr)
}

// writeCertificate returns the new key, which also signs if signer is nil.
func writeCertificate(name string, template, issuer *x509.Certificate, signer *ecdsa.PrivateKey) (*ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = key
	}
	template.Subject, template.NotAfter = pkix.Name{CommonName: name}, time.Now().Add(24*time.Hour)
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), signer)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	write := func(suffix, kind string, content []byte) error {
		return os.WriteFile(filepath.Join(hubbleTLSDir, name+suffix), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
	}
	return key, errors.Join(certErr, keyErr, write(".crt", "CERTIFICATE", certificate), write(".key", "PRIVATE KEY", private))
}
