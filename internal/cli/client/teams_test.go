package client

import (
	"maps"
	"strings"
	"testing"

	"github.com/bulkhead-dev/bulkhead/api"
)

func TestLabelsAreEditedAsKubectlDoes(t *testing.T) {
	current := map[string]string{"tier": "web", "old": ""}
	after, err := editLabels(current, []string{"old-", "ticket=a=1, b-", "empty="})
	if want := map[string]string{"tier": "web", "ticket": "a=1, b-", "empty": ""}; err != nil || !maps.Equal(after, want) || len(current) != 2 {
		t.Errorf("got %v, %v", after, err)
	}
	for edits, want := range map[string]string{"tier": "KEY=VALUE", "=web": "KEY=VALUE", "-": "KEY=VALUE", "teir-": "old=, tier=web", "tier=a tier-": "twice"} {
		if _, err := editLabels(current, strings.Fields(edits)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", edits, err, want)
		}
	}
}

func TestATeamsStateNamesItsQuarantineAndStrictness(t *testing.T) {
	off := api.Team{Isolation: api.IsolationOff, Egress: api.EgressOpen, Applied: true, Labels: map[string]string{}, AdmitPlatform: true, AdmitOwnTeam: true}
	for want, change := range map[string]func(*api.Team){
		"off|open|":                             func(*api.Team) {},
		"off (quarantined)|open (quarantined)|": func(t *api.Team) { t.Quarantines = []api.Quarantine{{Applied: true}} },
		"off (1 service quarantined, not applied yet)|open|": func(t *api.Team) { t.Quarantines = []api.Quarantine{{Service: "web"}} },
		"off|open|to the platform, once isolated":            func(t *api.Team) { t.AdmitPlatform = false },
		"on|open|to its other namespaces":                    func(t *api.Team) { t.Isolation, t.Isolated, t.AdmitOwnTeam = api.IsolationOn, true, false },
		// An older server sends none of the new fields.
		"off||": func(t *api.Team) { *t = api.Team{Isolation: api.IsolationOff, Applied: true} },
	} {
		team, s := off, &session{}
		change(&team)
		if got := s.isolationOf(team) + "|" + s.egressOf(team) + "|" + strictness(team); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNamespacesAreGroupedByALabel(t *testing.T) {
	owned := func(name, owner string) api.Namespace {
		return api.Namespace{Name: name, Labels: map[string]string{"owner": owner}}
	}
	namespaces := []api.Namespace{owned("a", "shop"), owned("b", "Data_Eng.eu"), owned("c", "shop"), owned("d", ""), {Name: "e"}, owned("f", "pay")}
	g, err := groupByLabel("owner", namespaces, []string{"pay"})
	const notes = "To adopt as team data-eng-eu (owner=Data_Eng.eu): b\n" +
		"Left out, since team pay exists: f. If they belong in it, run `bulkhead teams update pay --add-namespace f --adopt`\n" +
		"To adopt as team shop: a, c\nLeft out, since they have no value for owner: d, e"
	teams := join(g.teams, func(t api.NewTeam) string {
		return t.Name + ":" + strings.Join(t.Namespaces, "+") + ":" + string(t.Isolation)
	})
	if got := strings.Join(g.notes, "\n"); err != nil || got != notes || teams != "data-eng-eu:b:off, shop:a+c:off" {
		t.Errorf("got %s, %v\n%s", teams, err, got)
	}
	_, err = groupByLabel("owner", append(namespaces, owned("g", "Shop")), nil)
	if err == nil || !strings.Contains(err.Error(), "namespace a has owner=shop and namespace g has owner=Shop, and both would be team shop:") {
		t.Errorf("two values for one team: %v", err)
	}
	if err := needLabel("ownr", namespaces); err == nil || !strings.Contains(err.Error(), "Did you mean owner?") {
		t.Errorf("a mistyped key: %v", err)
	}
}
