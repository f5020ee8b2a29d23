package records_test

import (
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func TestTeamSelectorsAndPodLabelsHaveOneSpelling(t *testing.T) {
	for _, c := range []struct {
		parse       func(field, s string) (string, error)
		given, want string
	}{
		{records.ParseTeamSelector, " * ", "*"},
		{records.ParseTeamSelector, "tier == web , env in (prod, dev),tier=web", "env in (dev,prod),tier=web"},
		{records.ParseTeamSelector, "!pci", "!pci"},
		{records.ParseTeamSelector, " ", "error: a selector is required"},
		{records.ParseTeamSelector, ",", "error: is not a selector"},
		{records.ParseTeamSelector, "tier=*", "error: is not a selector"},
		{records.ParseTeamSelector, strings.Repeat("a,", 501), "error: more than the limit"},
		{records.ParsePods, "tier=edge, app = nginx", "app=nginx,tier=edge"},
		{records.ParsePods, "nginx", "error: is not a list of pod labels"},
		{records.ParsePods, "app!=nginx", "error: is not a label key"},
		{records.ParsePods, "app=a,app=b", "error: is listed twice"},
	} {
		got, err := c.parse("field", c.given)
		if part, refused := strings.CutPrefix(c.want, "error: "); refused != (err != nil) || refused && !strings.Contains(err.Error(), part) || !refused && got != c.want {
			t.Errorf("%q: got %q and %v, want %q", c.given, got, err, c.want)
		}
	}
}

func TestASelectorFollowsTheTeamsOfEachSnapshot(t *testing.T) {
	names := func(s *records.Snapshot, selector string) (all string) {
		for _, team := range s.Selected(selector) {
			if !s.Selects(selector, team) {
				t.Errorf("%s lists %s, and does not select it", selector, team.Name)
			}
			all += team.Name
		}
		return all
	}
	first := new(records.Snapshot).Draft("first", time.Now())
	first.Put(&records.Team{Name: "a", Labels: map[string]string{"tier": "web"}})
	first.Put(&records.Team{Name: "b"})
	first.Put(&records.Exception{ID: "e", Source: records.Source{Kind: records.FromTeams, Teams: "tier in (web)"}})
	for selector, want := range map[string]string{"*": "ab", "tier in (web)": "a", "tier!=web": "b", "bulkhead.dev/team!=a": "b", "": "", "(": ""} {
		if got := names(first.Snapshot, selector); got != want {
			t.Errorf("%q selects %q, want %q", selector, got, want)
		}
	}
	second := first.Draft("second", time.Now())
	second.Put(&records.Team{Name: "b", Labels: map[string]string{"tier": "web"}})
	if now, before := names(second.Snapshot, "tier in (web)"), names(first.Snapshot, "tier in (web)"); now != "ab" || before != "a" {
		t.Errorf("after a relabelling it selects %q, and in the earlier snapshot %q", now, before)
	}
}

func TestAPortIsANumberARangeOrAName(t *testing.T) {
	for given, want := range map[records.Port]string{
		{Port: 9000, EndPort: 9100}:          "9000-9100/TCP",
		{Port: 80, EndPort: 80}:              "80/TCP",
		{Named: " Metrics", Protocol: "udp"}: "metrics/UDP",
		{Port: 9100, EndPort: 9000}:          "cannot end a range",
		{Port: 80, Named: "http"}:            "a number or a name",
		{Named: "80"}:                        "not a port's name",
		{Named: "a_b"}:                       "not a port's name",
		{EndPort: 90}:                        "not a port",
	} {
		got, err := records.ParsePort("port", given)
		if err == nil && got.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%#v: got %s and %v, want %q", given, got, err, want)
		}
	}
}
