package receiver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func TestLinkLocalAddressesAreRefusedBeforeTheDial(t *testing.T) {
	for address, refused := range map[string]bool{
		"169.254.1.1:80": true, "[::ffff:169.254.1.1]:80": true, "[fe80::1%eth0]:443": true, "not an address": true,
		"192.0.2.1:443": false, "127.0.0.1:8080": false, "[2001:db8::1]:443": false,
	} {
		if got := checkAddress(address) != nil; got != refused {
			t.Errorf("%s: refused is %t", address, got)
		}
	}
}

func TestAnErrorSaysWhatHappenedAndHoldsNothingOfTheURL(t *testing.T) {
	raw := func(reply string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, strings.ReplaceAll(reply, "PATH", r.URL.Path))
			_ = conn.Close()
		}
	}
	for name, c := range map[string]struct {
		answer    http.HandlerFunc
		untrusted bool
		want      string
	}{
		"a redirect":             {answer: raw("HTTP/1.1 307 Moved\r\nLocation: PATH/next\r\n\r\n"), want: "307 Temporary Redirect, and redirects are not followed"},
		"an echo in the status":  {answer: raw("HTTP/1.1 404 no PATH\r\n\r\nno PATH"), want: "answered 404 Not Found"},
		"an echo that's no HTTP": {answer: raw("PATH\r\n"), want: "cannot be read"},
		"no answer":              {answer: raw(""), want: "closed the connection"},
		"an unknown certificate": {answer: raw(""), untrusted: true, want: "certificate is not trusted"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(c.answer)
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			if c.untrusted {
				server.StartTLS()
			} else {
				server.Start()
			}
			defer server.Close()
			err := New().Post(t.Context(), &records.Channel{Kind: records.ChannelSlack, URL: records.Secret(server.URL + "/secret")}, Event{})
			if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "secret") || strings.Contains(text, "127.0.0.1") {
				t.Errorf("got %q, want %q", text, c.want)
			}
		})
	}
}

func TestAReplyThatNeverEndsIsNotWaitedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	err := New().Post(t.Context(), &records.Channel{Kind: records.ChannelSlack, URL: records.Secret(server.URL)}, Event{})
	if status, is := errors.AsType[*StatusError](err); !is || status.RetryAfter != 7*time.Second {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfterIsReadAndBounded(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-1": 0, "30": 30 * time.Second, "4000000000": time.Hour,
		"Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "Mon, 01 Jan 2001 00:00:00 GMT": 0,
	} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func TestSlackGetsUsersTextAsPlainTextWithinItsLimit(t *testing.T) {
	body, err := slackBody(Event{Summary: "<!here> <https://example.com|pay> & *so*", Link: "https://bulkhead.example.com/?a=1&b=2"})
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Text   string
		Mrkdwn *bool
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	if err := json.Unmarshal(body, &got); err != nil {
		t.Fatal(err)
	}
	const text = "&lt;!here&gt; &lt;https://example.com|pay&gt; &amp; *so*"
	blocks := "[{{plain_text " + text + "}} {{mrkdwn <https://bulkhead.example.com/?a=1&amp;b=2|Open in Bulkhead>}}]"
	if got.Text != text || *got.Mrkdwn || fmt.Sprint(got.Blocks) != blocks {
		t.Errorf("got %s", body)
	}
	for filler, end := range map[string]string{"<": "&lt;…", "ü": "ü…"} {
		if cut := slackText(strings.Repeat(filler, 5000)); len(cut) > maxSlackText || !strings.HasSuffix(cut, end) || !utf8.ValidString(cut) {
			t.Errorf("%s: %d bytes that end in %q", filler, len(cut), cut[len(cut)-10:])
		}
	}
}
