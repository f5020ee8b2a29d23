package notify

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// eventTest is the type of a test. No channel chooses it.
const eventTest records.EventType = "channel.test"

// event is something that happened.
type event struct {
	id   string
	kind records.EventType
	at   time.Time
	// show returns nil to a caller who may not know of it.
	show func(query.Scope) *content
}

// content is an event as one caller sees it.
type content struct {
	summary string
	// path is that of a view in the page.
	path string
	data map[string]any
}

func newEventID() string { return "evt_" + rand.Text() }

// eventIDOf is for an event that a restored database would announce again. A receiver then knows it by its id.
func eventIDOf(snapshot *records.Snapshot, kind records.EventType, key string) string {
	sum := sha256.Sum256(fmt.Appendln(nil, snapshot.Install().ID, kind, key))
	return "evt_" + base32.StdEncoding.EncodeToString(sum[:])[:26]
}

// seenBy returns the scope of the channels that are limited to a team, or with "" of the others.
func seenBy(s query.Scope, team string) query.Scope {
	s.Caller = authz.ForChannel(team, s.Records)
	return s
}

// address returns a message for each event and each channel that wants it and may see it.
func address(s query.Scope, events []event) (messages []postgres.Message) {
	if len(events) == 0 {
		return nil
	}
	for channel := range s.Records.Channels("") {
		messages = append(messages, addressTo(s, channel, events)...)
	}
	return messages
}

func addressTo(s query.Scope, channel *records.Channel, events []event) (messages []postgres.Message) {
	s = seenBy(s, channel.Team)
	for _, e := range events {
		if !channel.Wants(e.kind) {
			continue
		}
		if c := e.show(s); c != nil {
			messages = append(messages, message(channel, e, c))
		}
	}
	return messages
}

func message(channel *records.Channel, e event, c *content) postgres.Message {
	data, _ := json.Marshal(c.data) // The API's models always marshal.
	return postgres.Message{
		ID: e.id, Type: e.kind, At: e.at.UTC(), Summary: oneLine(c.summary), Path: c.path, Data: string(data),
		Channel: channel.Name, ChannelID: postgres.ChannelID(channel), Team: channel.Team,
		Urgent: e.kind == records.EventSyncHeld || e.kind == eventTest, Once: e.kind == eventTest,
	}
}

// oneLine keeps users' text from passing for a line of Bulkhead's own, or from reversing what follows it.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}

// TestMessage returns a message that shows whether a channel works.
func TestMessage(channel *records.Channel, now time.Time) postgres.Message {
	return message(channel, event{id: newEventID(), kind: eventTest, at: now}, &content{
		summary: "This is a test of Bulkhead's channel " + channel.Name + ". There is nothing to do.",
		path:    "/", data: map[string]any{"channel": channel.Name},
	})
}

func inWords(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }

// quoted ends a summary with a user's text, if there is any.
func quoted(label, text string) string {
	if text == "" {
		return ""
	}
	return " " + label + ": “" + text + "”"
}
