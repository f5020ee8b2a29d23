package agent

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/nodereport"
)

const (
	requestTimeout  = 10 * time.Second
	lastSendTimeout = 2 * time.Second
	// clockTolerance is well below the shortest pause that counts as a gap.
	clockTolerance = 250 * time.Millisecond
)

// errRefused marks a report that would be refused again.
var errRefused = errors.New("the report is dropped")

// serverClock turns this node's times into the server's. It counts on the monotonic clock, so the node's date does not matter.
type serverClock struct{ local, server time.Time }

func (c serverClock) at(t time.Time) time.Time { return c.server.Add(t.Sub(c.local)) }

// learn takes a time that the server read between sent and received. A slow answer changes nothing,
// since each change tears the spans apart.
func (c *serverClock) learn(sent, received, server time.Time) {
	if c.server.IsZero() || server.Before(c.at(sent).Add(-clockTolerance)) || server.After(c.at(received).Add(clockTolerance)) {
		c.local, c.server = received, server
	}
}

// translate returns a copy of a report with the server's times.
func (c serverClock) translate(r nodereport.Report) nodereport.Report {
	shift := func(s *nodereport.Span) { s.From, s.To = c.at(s.From), c.at(s.To) }
	r.Connections, r.Watched, r.Overruns, r.Dropped = slices.Clone(r.Connections), slices.Clone(r.Watched), slices.Clone(r.Overruns), slices.Clone(r.Dropped)
	for i := range r.Connections {
		shift(&r.Connections[i].Span)
	}
	for i := range r.Watched {
		shift(&r.Watched[i])
	}
	for _, losses := range [][]nodereport.Loss{r.Overruns, r.Dropped} {
		for i := range losses {
			shift(&losses[i].Span)
		}
	}
	return r
}

type sender struct {
	Config
	out *outbox
	// transport is used without a client, so that no redirect takes the token elsewhere.
	transport *http.Transport
	clock     serverClock
}

func newSender(config Config, out *outbox) *sender {
	return &sender{Config: config, out: out, transport: &http.Transport{DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		settings, err := config.TLS()
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{Config: settings}).DialContext(ctx, network, address)
	}}}
}

// run sends after each addition to the outbox, which is also what spaces its retries.
func (s *sender) run(ctx context.Context) {
	state := condition{log: s.Log, failing: "reports do not reach the server", normal: "reporting"}
	for {
		select {
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSendTimeout)
			_ = s.drain(last) // What is left shows as a gap.
			cancel()
			return
		case <-s.out.wake:
		}
		if err := s.drain(ctx); err == nil {
			state.set("")
		} else if ctx.Err() == nil {
			state.set(err.Error())
		}
	}
}

func (s *sender) drain(ctx context.Context) error {
	if s.clock.server.IsZero() {
		if err := s.post(ctx, nodereport.Report{}); err != nil {
			return err
		}
	}
	for {
		report, found := s.out.take()
		if !found {
			return nil
		}
		switch err := s.post(ctx, s.clock.translate(report)); {
		case errors.Is(err, errRefused):
			s.out.giveUp(report)
			return err
		case err != nil:
			s.out.giveBack(report)
			return err
		}
	}
}

func (s *sender) post(ctx context.Context, report nodereport.Report) error {
	report.Node = s.Node
	body, err := json.Marshal(report)
	if err != nil {
		return fmt.Errorf("%w: %w", errRefused, err)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Server.String()+nodereport.Path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/json")
	sent := time.Now()
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		nodereport.Receipt
		Detail string `json:"detail"`
	}
	content, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	_ = json.Unmarshal(content, &reply) // A proxy may answer with anything.
	switch {
	case response.StatusCode == http.StatusOK && !reply.Now.IsZero():
		s.clock.learn(sent, time.Now(), reply.Now)
		return nil
	case response.StatusCode == http.StatusRequestEntityTooLarge, response.StatusCode == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s: %s", errRefused, response.Status, reply.Detail)
	}
	// Another replica may take it.
	s.transport.CloseIdleConnections()
	return fmt.Errorf("%s answered %s with no receipt: %s", s.Server, response.Status, reply.Detail)
}
