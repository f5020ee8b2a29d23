package cli

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/bulkhead-dev/bulkhead/internal/base/keypair"
	"github.com/bulkhead-dev/bulkhead/internal/server"
)

// feedFlags say where live traffic comes from.
type feedFlags struct {
	hubbleAddress                               string
	hubbleTLS                                   bool
	hubbleCA, hubbleName, hubbleCert, hubbleKey string
	whiskerURL, whiskerCA                       string
}

func (f *feedFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.hubbleAddress, "hubble-address", "", "follow live traffic from Hubble Relay, such as hubble-relay.kube-system.svc:80")
	flags.BoolVar(&f.hubbleTLS, "hubble-tls", false, "speak TLS to Hubble; a CA, a server name or a certificate implies it")
	flags.StringVar(&f.hubbleCA, "hubble-ca-file", "", "PEM authorities of Hubble's certificate (default: the system's)")
	flags.StringVar(&f.hubbleName, "hubble-server-name", "", "name in Hubble's certificate, such as relay.hubble-relay.cilium.io (default: the address's host)")
	flags.StringVar(&f.hubbleCert, "hubble-cert-file", "", "PEM client certificate for Hubble")
	flags.StringVar(&f.hubbleKey, "hubble-key-file", "", "PEM key of that certificate")
	flags.StringVar(&f.whiskerURL, "whisker-url", "", "follow live traffic from Calico's Whisker, such as http://whisker.calico-system.svc:8081")
	flags.StringVar(&f.whiskerCA, "whisker-ca-file", "", "PEM authorities of Whisker's certificate (default: the system's)")
}

func (f *feedFlags) check(ctx context.Context, config *server.Config) error {
	if err := f.checkHubble(ctx, config); err != nil {
		return err
	}
	return f.checkWhisker(config)
}

func (f *feedFlags) checkHubble(ctx context.Context, config *server.Config) (err error) {
	secure := f.hubbleTLS || f.hubbleCA+f.hubbleName+f.hubbleCert+f.hubbleKey != ""
	switch {
	case f.hubbleAddress == "" && secure:
		return errors.New("the TLS flags for Hubble need --hubble-address")
	case f.hubbleAddress == "":
		return nil
	case !isHostAndPort(f.hubbleAddress) && !strings.HasPrefix(f.hubbleAddress, "unix:///"):
		return errors.New("--hubble-address: give a host and a port with no scheme, such as hubble-relay.kube-system.svc:80, or unix:///path")
	case (f.hubbleCert == "") != (f.hubbleKey == ""):
		return errors.New("give both --hubble-cert-file and --hubble-key-file, or neither")
	}
	var pair *keypair.Pair
	if f.hubbleCert != "" {
		pair, err = keypair.Load(ctx, f.hubbleCert, f.hubbleKey, config.Log)
		if err != nil {
			return fmt.Errorf("--hubble-cert-file and --hubble-key-file: %w", err)
		}
	}
	config.Hubble = &server.Hubble{Address: f.hubbleAddress, TLS: func() (*tls.Config, error) {
		if !secure {
			return nil, nil
		}
		settings, err := trusting("--hubble-ca-file", f.hubbleCA)
		if err != nil {
			return nil, err
		}
		settings.ServerName = f.hubbleName
		if pair != nil {
			settings.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair.Get(nil) }
		}
		return settings, nil
	}}
	_, err = config.Hubble.TLS()
	return err
}

func isHostAndPort(address string) bool {
	host, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0 && host != "" && !strings.ContainsAny(host, "/@ ")
}

// checkWhisker does not quote the URL, which may hold a password.
func (f *feedFlags) checkWhisker(config *server.Config) error {
	address, err := url.Parse(strings.TrimSpace(f.whiskerURL))
	switch {
	case f.whiskerURL == "" && f.whiskerCA == "":
		return nil
	case f.whiskerURL == "":
		return errors.New("--whisker-ca-file needs --whisker-url")
	case err != nil, address.Scheme != "http" && address.Scheme != "https", address.Hostname() == "",
		strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") && address.User == nil:
		return errors.New("--whisker-url: give an address such as http://whisker.calico-system.svc:8081, and percent-encode a password in it")
	case f.whiskerCA != "" && address.Scheme != "https":
		return errors.New("--whisker-ca-file needs a --whisker-url that starts with https")
	}
	config.Whisker = &server.Whisker{URL: address, TLS: func() (*tls.Config, error) { return trusting("--whisker-ca-file", f.whiskerCA) }}
	_, err = config.Whisker.TLS()
	return err
}

// trusting returns a client's settings with the authorities in a file, or with "" the system's.
func trusting(flag, file string) (*tls.Config, error) {
	if file == "" {
		return &tls.Config{}, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		return nil, fmt.Errorf("%s: %s holds no PEM certificate", flag, file)
	}
	return &tls.Config{RootCAs: pool}, nil
}
