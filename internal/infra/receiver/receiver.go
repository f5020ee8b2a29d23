// Package receiver posts an event to a webhook or to Slack. It knows nothing of teams or of the queue.
// A URL is a secret, so none of its errors holds the URL, its host, or anything that the receiver sent back.
package receiver

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/base/version"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	// timeout covers one attempt, from the lookup to the end of the reply.
	timeout       = 10 * time.Second
	maxReply      = 16 << 10
	maxRetryAfter = time.Hour
)

// Event is what is posted.
type Event struct {
	ID      string
	Type    records.EventType
	At      time.Time
	Summary string
	// Link is the address of the event in the page, or "".
	Link string
	// Data is a JSON object.
	Data []byte
}

// StatusError is an answer other than 2xx.
type StatusError struct {
	Code int
	// RetryAfter is how long the receiver wants to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", e.Code, http.StatusText(e.Code)))
	if e.Code/100 == 3 {
		text += ", and redirects are not followed: give the channel the final URL"
	}
	return text
}

var errForbiddenAddress = errors.New("the receiver has a link-local or metadata address, to which nothing is sent")

// Client is safe for concurrent use.
type Client struct{ http *http.Client }

// New returns a client that uses the environment's proxy.
func New() *Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) }}
	return &Client{&http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, TLSHandshakeTimeout: timeout,
			MaxResponseHeaderBytes: maxReply, DisableCompression: true,
			// Go logs the bytes that arrive on an idle connection, and they may echo the URL.
			DisableKeepAlives: true,
		},
	}}
}

// checkAddress sees the address that is about to be dialled, whatever the name resolved to before.
func checkAddress(address string) error {
	if a, err := netip.ParseAddrPort(address); err != nil || records.ForbiddenChannelAddress(a.Addr()) {
		return errForbiddenAddress
	}
	return nil
}

// Post makes one attempt.
func (c *Client) Post(ctx context.Context, channel *records.Channel, e Event) (err error) {
	var body []byte
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Bulkhead/" + version.String()}}
	switch channel.Kind {
	case records.ChannelSlack:
		body, err = slackBody(e)
	case records.ChannelWebhook:
		body, err = signedBody(e, channel.Secret, header)
	}
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, channel.URL.Reveal(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the channel's URL cannot be read")
	}
	request.Header = header
	reply, err := c.http.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode/100 == 2 {
		return nil
	}
	return &StatusError{reply.StatusCode, retryAfter(reply.Header.Get("Retry-After"), time.Now())}
}

// withoutURL keeps none of err's text. Go's errors quote the URL, and parts of a reply that cannot be read.
func withoutURL(err error) error {
	_, noAddress := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	errno, isErrno := errors.AsType[syscall.Errno](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, errForbiddenAddress):
		return errForbiddenAddress
	case noAddress:
		return errors.New("the receiver's name was not found in DNS")
	case untrusted:
		return errors.New("the receiver's certificate is not trusted, has expired, or is for another name")
	case isNetwork && network.Timeout():
		return fmt.Errorf("the receiver did not answer within %s", timeout)
	case isErrno:
		return fmt.Errorf("the connection to the receiver failed: %w", errno)
	case errors.Is(err, io.EOF):
		return errors.New("the receiver closed the connection without an answer")
	}
	return errors.New("the receiver's answer cannot be read: check the URL's scheme and port, and any proxy")
}

// retryAfter reads a number of seconds, or a date.
func retryAfter(value string, now time.Time) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		wait = at.Sub(now)
	}
	return min(max(wait, 0), maxRetryAfter)
}
