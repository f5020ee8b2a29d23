package admission

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

// Server is what serve is about to run. A [Program]'s Setup may change it.
type Server struct {
	// Workflow answers /mutate and /validate. It is the file's, or nil without --config.
	Workflow *Workflow
	// Mux takes further paths. /healthz, /readyz, /mutate and /validate are taken.
	Mux *http.ServeMux
	// GetCertificate reads the TLS files, or is nil without their flags.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Ready, if set, fails /readyz while it returns an error.
	Ready func() error
	// Log writes to the command's standard error.
	Log *slog.Logger
}

type serveOptions struct {
	config, listen, certFile, keyFile string
	delay                             time.Duration
}

func (p Program) serve(stop context.Context, o serveOptions, log *slog.Logger) error {
	life, end := context.WithCancel(context.WithoutCancel(stop))
	defer end()
	// A signal interrupts Setup. Later, what Setup started has to outlive the last request.
	detach := context.AfterFunc(stop, end)
	s, err := p.prepare(life, o, log)
	if !detach() || err != nil {
		return err
	}
	s.Mux.Handle("/mutate", s.Workflow)
	s.Mux.Handle("/validate", s.Workflow)
	s.Mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	s.Mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if stop.Err() != nil {
			http.Error(w, "shutting down", http.StatusServiceUnavailable)
		} else if s.Ready != nil {
			if err := s.Ready(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
			}
		}
	})
	listener, err := new(net.ListenConfig).Listen(life, "tcp", o.listen)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:           s.Mux,
		TLSConfig:         &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: s.GetCertificate},
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: defaultTimeout, ReadTimeout: maxTimeout, WriteTimeout: 2 * maxTimeout,
		// Longer than the API server keeps a connection, so that it is never we who close one under it.
		IdleTimeout: 2 * time.Minute,
	}
	log.Info("serving", "address", listener.Addr().String())
	failed := make(chan error, 1)
	go func() { failed <- server.ServeTLS(listener, "", "") }()
	select {
	case err := <-failed:
		return err
	case <-stop.Done():
	}
	log.Info("shutting down", "delay", o.delay)
	time.Sleep(o.delay)
	draining, cancel := context.WithTimeout(life, maxTimeout)
	defer cancel()
	return errors.Join(server.Shutdown(draining), server.Close())
}

func (p Program) prepare(ctx context.Context, o serveOptions, log *slog.Logger) (s *Server, err error) {
	s = &Server{Mux: http.NewServeMux(), Log: log}
	if o.config != "" {
		if s.Workflow, err = p.load(o.config); err != nil {
			return nil, err
		}
	}
	if o.certFile != "" && o.keyFile != "" {
		pair := &keyPair{certFile: o.certFile, keyFile: o.keyFile, log: log}
		if err := pair.reload(); err != nil {
			return nil, err
		}
		s.GetCertificate = pair.get
	} else if o.certFile != "" || o.keyFile != "" {
		return nil, errors.New("give --tls-cert-file and --tls-key-file together")
	}
	if p.Setup != nil {
		if err := p.Setup(ctx, s); err != nil {
			return nil, err
		}
	}
	if s.Workflow == nil {
		return nil, errors.New("give the workflow file with --config")
	} else if s.GetCertificate == nil {
		return nil, errors.New("the API server calls webhooks only over TLS: give --tls-cert-file and --tls-key-file")
	}
	return s, nil
}

// keyPair reads its files at every handshake. Those are rare, and no watch can then miss a change.
type keyPair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu        sync.Mutex
	cert, key []byte
	current   *tls.Certificate
	failing   bool
}

func (k *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	// Between the writes of the two files they do not match, and the last good pair still does.
	err := k.reload()
	if err != nil && !k.failing {
		k.log.Warn("keeping the previous certificate", "error", err)
	}
	k.failing = err != nil
	return k.current, nil
}

func (k *keyPair) reload() error {
	cert, certErr := os.ReadFile(k.certFile)
	key, keyErr := os.ReadFile(k.keyFile)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	} else if k.current != nil && bytes.Equal(cert, k.cert) && bytes.Equal(key, k.key) {
		return nil
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s are no certificate and its key: %w", k.certFile, k.keyFile, err)
	}
	k.cert, k.key, k.current = cert, key, &pair
	return nil
}
