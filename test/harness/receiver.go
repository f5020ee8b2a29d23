package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
)

// ReceiverSecretPath ends every receiver's URL. Like the end of a Slack URL, it must appear in no log and no delivery.
const ReceiverSecretPath = "/hooks/the-secret-part"

// Receiver is the other end of a notification channel.
type Receiver struct {
	in *Install
	// Name and Secret are the channel's.
	Name, Secret, URL string

	mu     sync.Mutex
	posts  []Post
	answer http.HandlerFunc
}

// Post is one attempt at a delivery. All but Header, Body and At are a webhook's.
type Post struct {
	Header http.Header `json:"-"`
	Body   string      `json:"-"`
	At     time.Time   `json:"-"`

	ID        string `json:"-"`
	Type      string
	Timestamp time.Time
	Data      struct {
		Summary, URL, Reason, Team string
		Exception                  api.Exception
		Quarantine                 api.Quarantine
		Findings                   []api.Finding
	}
}

// NewChannel makes a channel of the kind webhook or slack, and a receiver on loopback that accepts everything.
// Each field is more JSON for the channel, such as `"team": "$shop"`.
func (c Client) NewChannel(name, kind string, fields ...string) *Receiver {
	c.in.T.Helper()
	r := &Receiver{in: c.in, Name: name}
	server := httptest.NewServer(http.HandlerFunc(r.receive))
	c.in.T.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL + ReceiverSecretPath
	body := strings.Join(append(fields, fmt.Sprintf(`"name": %q, "kind": %q, "url": %q`, name, kind, r.URL)), ", ")
	r.Secret = As[struct{ Secret string }](c.Do("POST", "/notifications/channels", "{"+body+"}").Want(201)).Secret
	return r
}

func (r *Receiver) receive(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.posts = append(r.posts, Post{Header: request.Header, Body: string(body), At: time.Now(), ID: request.Header.Get(standardwebhooks.HeaderWebhookID)})
	answer := r.answer
	r.mu.Unlock()
	if answer != nil {
		answer(w, request)
	}
}

// Answer sets how later posts are answered. Nil is 200.
func (r *Receiver) Answer(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Hang is an answer that never comes.
func Hang(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() }

// Posts returns the attempts so far, of one type or with "" all. It requires a valid signature on each of a webhook's.
func (r *Receiver) Posts(eventType string) []Post {
	r.in.T.Helper()
	r.mu.Lock()
	posts := slices.Clone(r.posts)
	r.mu.Unlock()
	if r.Secret == "" {
		return posts
	}
	verifier, err := standardwebhooks.NewWebhook(r.Secret)
	require.NoError(r.in.T, err)
	for i, p := range posts {
		// A long test outlasts the five minutes for which a timestamp is good.
		verify := verifier.Verify
		if time.Since(p.At) > time.Minute {
			verify = verifier.VerifyIgnoringTimestamp
		}
		require.NoError(r.in.T, verify([]byte(p.Body), p.Header))
		require.NoError(r.in.T, json.Unmarshal([]byte(p.Body), &posts[i]), p.Body)
	}
	return slices.DeleteFunc(posts, func(p Post) bool { return eventType != "" && p.Type != eventType })
}

// Await waits for the nth attempt that Posts returns, counted from 1.
func (r *Receiver) Await(eventType string, n int) Post {
	r.in.T.Helper()
	Eventually(r.in.T, fmt.Sprintf("channel %s gets post %d of %q", r.Name, n, eventType), func() bool { return len(r.Posts(eventType)) >= n })
	return r.Posts(eventType)[n-1]
}

// Deliveries returns what was queued for a channel, oldest first.
func (c Client) Deliveries(channel string) []api.Delivery {
	c.in.T.Helper()
	items := As[api.DeliveryList](c.Get("/notifications/channels/" + channel + "/deliveries").Want(200)).Items
	slices.Reverse(items)
	return items
}
