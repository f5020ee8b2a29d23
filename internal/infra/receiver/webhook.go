package receiver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// signedBody returns an event as Standard Webhooks has it, and sets the headers that go with it.
func signedBody(e Event, secret records.Secret, header http.Header) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(e.Data, &fields); err != nil {
		return nil, fmt.Errorf("read the event: %w", err)
	}
	data := map[string]any{"summary": e.Summary}
	if e.Link != "" {
		data["url"] = e.Link
	}
	for name, value := range fields {
		data[name] = value
	}
	body, err := json.Marshal(struct {
		Type      records.EventType `json:"type"`
		Timestamp time.Time         `json:"timestamp"`
		Data      map[string]any    `json:"data"`
	}{e.Type, e.At.UTC(), data})
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret.Reveal())
	if err != nil {
		return nil, errors.New("the channel's secret cannot be read: give it a new one")
	}
	now := time.Now()
	signature, err := signer.Sign(e.ID, now, body)
	header.Set(standardwebhooks.HeaderWebhookID, e.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return body, err
}
