package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"slices"
	"syscall"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/cli/terminal"
)

// httpClient sends requests, and turns every response that is not a success from Bulkhead into an error.
// It follows no redirect, which could take the token elsewhere or turn a write into a read.
type httpClient struct {
	transport       http.RoundTripper
	url, whichToken string
}

var errTokenRefused = errors.New("it is wrong, expired or revoked. Get another, and use it with `bulkhead login` or BULKHEAD_TOKEN")

func (c httpClient) Do(request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "bulkhead-cli")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.explainNoResponse(request, err)
	}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if response.StatusCode == http.StatusNoContent || response.StatusCode < 300 && slices.Contains([]string{"application/json", "application/yaml", "text/csv", "application/octet-stream"}, kind) {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	var p serverProblem
	if kind == "application/problem+json" && json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&p) == nil && p.Detail != "" {
		if response.StatusCode == http.StatusUnauthorized && problem.Code(p.Code) != problem.CodeTokenSuspended {
			return nil, fmt.Errorf("%s refuses %s: %w", c.url, c.whichToken, errTokenRefused)
		}
		return nil, &p
	}
	answer := fmt.Sprintf("%s answered %d %s", c.url, response.StatusCode, http.StatusText(response.StatusCode))
	if to, err := response.Location(); err == nil {
		return nil, fmt.Errorf("%s, a redirect to %s://%s that is not followed: give Bulkhead's own URL, and let a sign-in proxy pass %s", answer, to.Scheme, to.Host, api.BasePath)
	}
	switch {
	case response.StatusCode == http.StatusRequestEntityTooLarge:
		return nil, fmt.Errorf("%s, and not as Bulkhead does: a proxy in front of it refused the request as too large, so nothing was stored. "+
			"Raise its body limit (proxy-body-size in ingress-nginx), or send a smaller file", answer)
	case response.StatusCode >= http.StatusInternalServerError:
		return nil, fmt.Errorf("%s, and not as Bulkhead does: a proxy cannot reach it, or gave up waiting%s", answer, mayBeStored(request))
	}
	return nil, fmt.Errorf("%s with %q, which is not Bulkhead's API: check the URL (http or https, the port), and that a proxy in front lets %s through", answer, kind, api.BasePath)
}

// explainNoResponse says why a request got no response, and what to try.
func (c httpClient) explainNoResponse(request *http.Request, err error) error {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	operation, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(request.Context().Err(), context.Canceled):
		return fmt.Errorf("%w%s", terminal.ErrInterrupted, mayBeStored(request))
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("nothing listens at %s (%w): start the server or the port-forward, or correct the URL", c.url, err)
	case certificate:
		return fmt.Errorf("%s is not trusted (%w): for a private CA, give --ca-file or BULKHEAD_CA_FILE", c.url, err)
	case plain:
		return fmt.Errorf("%s does not speak TLS: try http://", c.url)
	case operation != nil && operation.Op == "dial":
		return fmt.Errorf("cannot reach %s (%w): check the URL and the network", c.url, err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s did not answer in time: allow more with --timeout%s", c.url, mayBeStored(request))
	}
	return fmt.Errorf("the request to %s broke off (%w)%s", c.url, err, mayBeStored(request))
}

// mayBeStored returns a warning for a write that got no response, and "" for a read or a dry run.
func mayBeStored(request *http.Request) string {
	if request.URL.Query().Get("dry_run") != "false" {
		return ""
	}
	return ". The change may have been stored: `bulkhead audit` tells"
}

// body reads a reply to its end.
func body(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("the answer broke off (%w)%s", err, mayBeStored(response.Request))
	}
	return content, nil
}

// read decodes a reply.
func read[T any](response *http.Response, err error) (value T, _ error) {
	content, err := body(response, err)
	if err != nil || response.StatusCode == http.StatusNoContent {
		return value, err
	}
	if err := json.Unmarshal(content, &value); err != nil {
		return value, fmt.Errorf("the answer is not what Bulkhead sends (%w): check the URL", err)
	}
	return value, nil
}
