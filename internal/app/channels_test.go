package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

const (
	firstURL, secondURL = "https://hooks.example/first", "https://hooks.example/second"
	hookFile            = "channels: [{name: hook, kind: webhook}]"
)

func patchingHook(in api.ChannelPatch) edit {
	return func(ch *change) error {
		channel := new(*ch.Records.Channel("hook"))
		err := ch.patchChannel(channel, in)
		ch.put(channel)
		return err
	}
}

func worldWithHook(t *testing.T) *revertWorld {
	w := newRevertWorld(t)
	w.do(applying(hookFile))
	w.do(patchingHook(api.ChannelPatch{URL: new(firstURL)}))
	return w
}

func (w *revertWorld) hookHas(url, team string) {
	w.t.Helper()
	if c := w.Records.Channel("hook"); c.URL.Reveal() != url || c.Team != team || (c.Secret == "") != (url == "") {
		w.t.Errorf("it has the URL %q and the team %q, want %q and %q; it has a secret: %t", c.URL.Reveal(), c.Team, url, team, c.Secret != "")
	}
}

func TestARevertKeepsAChannelsSecretsAndRevivesNone(t *testing.T) {
	w, shop := worldWithHook(t), nullable.NewNullableWithValue("shop")
	w.reverts(w.do(patchingHook(api.ChannelPatch{Team: shop})), "no longer limited to team shop")
	w.hookHas(firstURL, "")
	w.refuses(w.do(patchingHook(api.ChannelPatch{RotateSecret: true})), "so the new one stays")

	// The team's receiver must not be left with the events of every team.
	w.reverts(w.do(patchingHook(api.ChannelPatch{Team: shop, URL: new(secondURL)})), "sends nothing until you set its URL")
	w.hookHas("", "")

	w.do(patchingHook(api.ChannelPatch{Team: shop, URL: new(secondURL)}))
	deletion := w.do(deletingTeam("shop", records.Keep))
	if w.Records.Channel("hook") != nil {
		t.Fatal("the channel outlived its team")
	}
	w.reverts(deletion, "are not kept anywhere")
	w.hookHas("", "shop")

	deletion = w.do(deleting(records.KindChannel, "hook"))
	w.do(deletingTeam("shop", records.Keep))
	w.refuses(deletion, "team shop has been deleted")
}

func TestAFileChangesAChannelAndKeepsItsURL(t *testing.T) {
	w := worldWithHook(t)
	if revision, err := w.try(applying(hookFile)); revision != 0 || err != nil {
		t.Errorf("the same file made revision %d: %v", revision, err)
	}
	w.do(applying("source: git\ntake_over: true\nchannels: [{name: hook, kind: webhook, team: shop}]"))
	w.hookHas(firstURL, "shop")

	var many []string
	for i := range records.MaxChannels {
		many = append(many, fmt.Sprintf("{name: c%d, kind: slack}", i))
	}
	for channels, want := range map[string]string{
		"{name: hook, kind: slack}":                        "delete that channel first",
		"{name: a, kind: slack, team: gone}":               `no team "gone"`,
		"{name: a, kind: slack, events: [x]}":              "finding.critical, connection.refused",
		"{name: a, kind: slack}, {name: a, kind: slack}":   "already listed",
		"{name: a, kind: slack, url: '" + secondURL + "'}": "unknown field",
		strings.Join(many, ", "):                           "limit of 500 channels",
	} {
		_, err := w.try(applying("channels: [" + channels + "]"))
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, secondURL) {
			t.Errorf("%.60s: got %s, want %q", channels, text, want)
		}
	}
	w.do(applying("source: git\nchannels: []"))
	if w.Records.Channel("hook") != nil {
		t.Error("prune left the channel")
	}
}
