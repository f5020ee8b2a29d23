package receiver

import (
	"encoding/json"
	"strings"
)

// maxSlackText is Slack's limit for the text of a section.
const maxSlackText = 3000

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackBody shows the summary as plain text, in which Slack finds no mention, link or formatting.
func slackBody(e Event) ([]byte, error) {
	type object = map[string]any
	text := slackText(e.Summary)
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}}
	if e.Link != "" {
		link := "<" + slackEscaper.Replace(e.Link) + "|Open in Bulkhead>"
		blocks = append(blocks, object{"type": "section", "text": object{"type": "mrkdwn", "text": link, "verbatim": true}})
	}
	// Beside blocks, the text is only for the notification on a desktop or a phone.
	return json.Marshal(object{"text": text, "blocks": blocks, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false})
}

// slackText escapes a text, and cuts it between characters. Bytes are counted, which is never too few.
func slackText(text string) string {
	const ellipsis = "…"
	var out strings.Builder
	for _, r := range text {
		escaped := slackEscaper.Replace(string(r))
		if out.Len()+len(escaped)+len(ellipsis) > maxSlackText {
			return out.String() + ellipsis
		}
		out.WriteString(escaped)
	}
	return out.String()
}
