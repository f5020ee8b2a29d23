// Package whisker is a client of the stream of Calico's Whisker. It does not look inside a flow.
package whisker

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	maxLine        = 1 << 20
)

// ErrTooLong is for an event that was skipped. The stream can be read on.
var ErrTooLong = fmt.Errorf("a flow takes more than %d KiB", maxLine>>10)

var errNoStream = errors.New("check that the URL is Whisker's")

// Stream is an open stream of server-sent events.
type Stream struct {
	body  io.Closer
	lines *bufio.Reader
}

// Open asks for the flows from since on. Base is the address of Whisker's page or of its backend. No error quotes it, since it may hold credentials.
func Open(ctx context.Context, base *url.URL, secure *tls.Config, since time.Time) (*Stream, error) {
	client := &http.Client{
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSClientConfig: secure, TLSHandshakeTimeout: connectTimeout, DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	flows := *base
	flows.Path, flows.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/flows")+"/flows", ""
	query := flows.Query()
	query.Set("watch", "true")
	query.Set("startTimeGte", strconv.FormatInt(since.Unix(), 10))
	flows.RawQuery = query.Encode()
	stream, err := open(ctx, client, &flows)
	if errors.Is(err, errNoStream) && flows.Path == "/flows" {
		flows.Path = "/whisker-backend/flows"
		return open(ctx, client, &flows)
	}
	return stream, err
}

func open(ctx context.Context, client *http.Client, address *url.URL) (*Stream, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	switch kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); {
	case response.StatusCode == http.StatusOK && kind == "text/event-stream":
		return &Stream{response.Body, bufio.NewReaderSize(response.Body, maxLine)}, nil
	case response.StatusCode == http.StatusOK, response.StatusCode == http.StatusNotFound:
		err = fmt.Errorf("the answer is %d, and no stream of flows: %w", response.StatusCode, errNoStream)
	case response.StatusCode/100 == 3:
		err = fmt.Errorf("the answer is a redirect (%d), which is not followed: give the final URL", response.StatusCode)
	default:
		err = fmt.Errorf("the answer is %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	_ = response.Body.Close()
	return nil, err
}

func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

// Next returns a flow's JSON, which the next call overwrites. Whisker puts each on one line.
func (s *Stream) Next() ([]byte, error) {
	tooLong := false
	for {
		line, err := s.lines.ReadSlice('\n')
		switch data, isData := bytes.CutPrefix(line, []byte("data:")); {
		case errors.Is(err, bufio.ErrBufferFull):
			tooLong = true
		case errors.Is(err, io.EOF):
			return nil, errors.New("the server ended the stream, as Whisker does when it loses Goldmane")
		case err != nil:
			return nil, err
		case tooLong:
			return nil, ErrTooLong
		case isData:
			return data, nil
		}
	}
}

// Close ends the stream.
func (s *Stream) Close() { _ = s.body.Close() }
