// Package agent is `bulkhead agent`: it reads a node's connection tracking, and reports the connections
// to the server. It changes nothing on the node, and knows nothing of Kubernetes.
package agent

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net/url"
	"sync"
	"time"
)

// reportInterval is how long connections are joined before they are sent.
const reportInterval = 5 * time.Second

// Config is what an agent needs.
type Config struct {
	Node   string
	Server *url.URL
	Token  string
	// TLS is called for each connection, so that a renewed authority needs no restart.
	TLS func() (*tls.Config, error)
	Log *slog.Logger
}

// Run reports until ctx ends. It fails only if connection tracking cannot be read at the start.
func Run(ctx context.Context, config Config) error {
	out := newOutbox()
	// The sender outlives the watch, to send its last report.
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { newSender(config, out).run(sending) })
	return watch(ctx, out, config.Log)
}

// condition logs when something starts to fail, fails in another way, or works again.
type condition struct {
	log             *slog.Logger
	failing, normal string
	reason          *string
}

func (c *condition) set(reason string) {
	switch {
	case c.reason != nil && *c.reason == reason:
	case reason == "":
		c.log.Info(c.normal)
	default:
		c.log.Warn(c.failing, "reason", reason)
	}
	c.reason = &reason
}
