package app

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func shopAsSource() api.Source { return api.Source{Kind: "team", Team: "shop"} }
func toLedger() api.Target     { return api.Target{Team: "pay", Service: "ledger"} }

func viewer(id, team string) *records.Member {
	return &records.Member{ID: id, Team: team, Kind: records.User, Name: "ann", Role: records.Viewer}
}

func (w *revertWorld) onlyException() *records.Exception {
	return slices.Collect(w.Records.Exceptions(""))[0]
}

func (w *revertWorld) deleteNamespace(name string) { w.Delete(w.Facts.Namespaces.Get("", name)) }

func TestALaterChangeRefusesARevertUntilItIsRevertedItself(t *testing.T) {
	w := newRevertWorld(t)
	off := w.do(patchingTeam("pay", api.TeamPatch{Isolation: "off"}))
	w.actor = "bob"
	closed := w.do(patchingTeam("pay", api.TeamPatch{NodePorts: "closed"}))
	w.refuses(off, "in revision %d, bob also changed team pay", closed)
	again := w.reverts(w.reverts(closed))
	w.refuses(off, "in revision %d,", again)
	w.reverts(again)
	undone := w.reverts(off)
	w.refuses(off, "has been reverted already: in revision %d", undone)
	w.reverts(undone)
	w.reverts(off)
	if team := w.Records.Team("pay"); team.Isolation != records.IsolationOn || team.NodePorts != records.NodePortsInherit {
		t.Errorf("the team is %+v", team)
	}

	off = w.do(patchingTeam("pay", api.TeamPatch{Isolation: "off"}))
	w.do(patchingTeam("pay", api.TeamPatch{Isolation: "on"}))
	w.refuses(off, "in revision %d,", w.do(patchingTeam("pay", api.TeamPatch{Isolation: "off"})))
}

func TestBookkeepingStandsInNobodysWay(t *testing.T) {
	w := newRevertWorld(t)
	off := w.do(patchingTeam("shop", api.TeamPatch{Isolation: "off"}))
	first := w.do(excepting(shopAsSource(), toLedger()))
	w.do(excepting(api.Source{Kind: "namespace", Namespace: "shop-pr-1"}, toLedger()))
	w.reverts(off)
	w.reverts(first)
	if w.Records.PinnedUID("shop-pr-1") == "" || w.Records.Service("pay", "ledger") == nil || w.onlyException().Source.Namespace != "shop-pr-1" {
		t.Errorf("the later exception has lost what it needs: %v", w.state())
	}
}

func TestARevertTakesNoLaterRecordAway(t *testing.T) {
	for name, later := range map[string]edit{
		"user ann as viewer of team blog": putting(viewer("m", "blog")),
		"exception from team shop":        excepting(shopAsSource(), api.Target{Team: "blog"}),
		"exception from namespace blog":   excepting(api.Source{Kind: "namespace", Namespace: "blog"}, toLedger()),
		"service blog/db":                 putting(&records.Service{Team: "blog", Namespace: "blog", Name: "db", Strict: true}),
		"cluster bundle rhel":             putting(&records.Bundle{Name: "rhel", Teams: []string{"blog"}}),
	} {
		w := newRevertWorld(t)
		created := w.do(creatingTeam(api.NewTeam{Name: "blog"}))
		added := w.do(later)
		w.refuses(created, "in revision %d, someone added or changed %s", added, name)
		w.reverts(added)
		w.reverts(created, "Namespace blog stays, retired")
		if retired := w.Records.Retired("blog"); retired == nil || retired.Disposition != records.Keep || retired.Isolation != records.IsolationOn {
			t.Errorf("%s: the namespace is left as %+v", name, retired)
		}
	}
}

func TestARevertThatWouldBreakARuleIsRefused(t *testing.T) {
	deleteMember := func(w *revertWorld) int64 {
		w.do(putting(viewer("m", "third")))
		return w.do(deleting(records.KindMember, "m"))
	}
	deleteException := func(source api.Source) func(*revertWorld) int64 {
		return func(w *revertWorld) int64 {
			w.do(excepting(source, toLedger()))
			return w.do(deleting(records.KindException, w.onlyException().ID))
		}
	}
	dropPattern := func(w *revertWorld) int64 {
		return w.do(patchingTeam("third", api.TeamPatch{NamespacePatterns: []string{}}))
	}
	delist := func(w *revertWorld) int64 {
		w.do(applying("settings: {platform_namespaces: [tools]}"))
		return w.do(applying("settings: {platform_namespaces: []}"))
	}
	deleteThird, adoptTools := deletingTeam("third", records.Keep), creatingTeam(api.NewTeam{Name: "tools"})
	fillTeam := func(ch *change) error {
		for i := range records.MaxMembersPerTeam {
			ch.draft.Put(&records.Member{ID: fmt.Sprint(i), Team: "third", Name: fmt.Sprint(i)})
		}
		return nil
	}
	for _, tc := range []struct {
		says  string
		first func(*revertWorld) int64
		later []edit
	}{
		{"team third has been deleted", deleteMember, []edit{deleteThird}},
		{"today's team of that name is another one", deleteMember, []edit{deleteThird, creatingTeam(api.NewTeam{Name: "third", Adopt: true})}},
		{"it has been added again", deleteMember, []edit{putting(viewer("other", "third"))}},
		{"there would be 1001 members in team third", deleteMember, []edit{fillTeam}},
		{"service pay/ledger of team pay has been deleted", deleteException(shopAsSource()), []edit{deleting(records.KindService, "pay/ledger")}},
		{"already has this source, target and ports", deleteException(shopAsSource()), []edit{excepting(shopAsSource(), toLedger())}},
		{"namespace tools has joined or left a team", deleteException(api.Source{Kind: "namespace", Namespace: "tools"}), []edit{adoptTools}},
		{"of team blog", dropPattern, []edit{creatingTeam(api.NewTeam{Name: "blog", NamespacePatterns: []string{"third-*"}})}},
		{"namespace tools now belongs to team tools", delist, []edit{adoptTools}},
	} {
		w := newRevertWorld(t)
		revision := tc.first(w)
		for _, e := range tc.later {
			w.do(e)
		}
		w.refuses(revision, "%s", tc.says)
	}
}

func TestADeletedTeamComesBackWithWhatIsLeftOfItsNamespaces(t *testing.T) {
	deleted := func(leaving records.Disposition) (*revertWorld, int64) {
		w := newRevertWorld(t)
		w.do(excepting(api.Source{Kind: "namespace", Namespace: "shop-pr-1"}, toLedger()))
		return w, w.do(deletingTeam("shop", leaving))
	}
	endRetirement := func(w *revertWorld, name string) {
		w.actor = postgres.SystemActor
		w.do(deleting(records.KindRetired, name))
		w.actor = "root"
	}

	w, revision := deleted(records.Keep)
	w.reverts(revision)
	if n := w.Records.Count(records.KindRetired); n > 0 || w.Records.Team("shop").CreatedAt != w.Records.Team("pay").CreatedAt {
		t.Errorf("%d namespaces are still retired, or the team has lost its history: %+v", n, w.Records.Team("shop"))
	}

	w, revision = deleted(records.Keep)
	w.deleteNamespace("shop-pr-1")
	endRetirement(w, "shop-pr-1")
	w.reverts(revision, "exception from namespace shop-pr-1 to pay/ledger on 80/TCP does not come back")

	w, revision = deleted(records.Delete)
	w.refuses(revision, "namespace shop is being deleted")
	w.deleteNamespace("shop")
	endRetirement(w, "shop")
	w.AddNamespace("shop")
	w.Facts.Namespaces.Get("", "shop").UID = "another"
	w.refuses(revision, "namespace shop is not the one that left team shop")
	w.deleteNamespace("shop")
	w.reverts(revision, "It is created again, empty")

	w, revision = deleted(records.Release)
	endRetirement(w, "shop")
	listed := w.do(applying("settings: {platform_namespaces: [shop]}"))
	w.refuses(revision, "namespace shop is in platform_namespaces now")
	w.reverts(listed)
	w.reverts(revision, "namespace shop was released, and joins team shop again")

	w, revision = deleted(records.Keep)
	w.refuses(revision, "in revision %d,", w.do(creatingTeam(api.NewTeam{Name: "blog", Namespaces: []string{"shop"}, Adopt: true})))
}

func TestAnAdoptedPlatformNamespaceIsRetiredAndNotTrustedAgain(t *testing.T) {
	w := newRevertWorld(t)
	w.AddNamespace("tools")
	w.do(applying("settings: {platform_namespaces: [tools]}"))
	w.reverts(w.do(creatingTeam(api.NewTeam{Name: "tools", Adopt: true})), "is not put back in platform_namespaces")
	if p := w.Place("tools"); p.Retired == nil || w.Trusted(p) {
		t.Errorf("it is placed as %+v", p)
	}
}

func TestARevertEndsNoQuarantineAndLeavesTheInstallAlone(t *testing.T) {
	w := newRevertWorld(t)
	w.refuses(w.do(putting(&records.Install{ID: "install", ResumedToken: "marker"})), "The end of a hold stays")
	created := w.do(creatingTeam(api.NewTeam{Name: "blog"}))
	w.refuses(w.do(putting(&records.Quarantine{ID: "q", Team: "blog"})), "only lifting it ends it")
	w.refuses(created, "that would end the quarantine of team blog")
	restarted := w.reverts(w.do(deleting(records.KindQuarantine, "q")))
	w.refuses(restarted, "only lifting it ends it")
}

// movingTo gives the namespace moving, with its service, to one of two teams.
func movingTo(team, other string) edit {
	return applying(fmt.Sprintf(`source: git
teams:
- {name: %s, namespaces: [moving], services: [{name: db, selector: {app: db}, ports: [5432]}], members: [{kind: user, name: ann, role: admin}]}
- {name: %s, namespaces: []}`, team, other))
}

func TestAFileThatMovedANamespaceBetweenTeamsReverts(t *testing.T) {
	w := newRevertWorld(t)
	w.do(movingTo("x", "y"))
	want := w.state()
	w.reverts(w.do(movingTo("y", "x")))
	if diff := cmp.Diff(want, w.state()); diff != "" || w.Records.Retired("moving") != nil {
		t.Errorf("the namespace is retired, or the records differ (-want +got):\n%s", diff)
	}
}

func randomEdit(random *rand.Rand, w *revertWorld) edit {
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	team := func() string { return one("shop", "pay", "third", "blog") }
	own, extra := team(), one("x", "y")
	exception := "none"
	if all := slices.Collect(w.Records.Exceptions("")); len(all) > 0 {
		exception = all[random.IntN(len(all))].ID
	}
	edits := []edit{
		creatingTeam(api.NewTeam{Name: own, Adopt: true}),
		deletingTeam(own, records.Keep),
		patchingTeam(own, api.TeamPatch{Isolation: api.Isolation(one("on", "off")), Egress: api.Egress(one("open", "restricted"))}),
		patchingTeam(own, api.TeamPatch{Namespaces: []string{own, one("x", "y", "shop-pr-1")}, Adopt: true}),
		patchingTeam(own, api.TeamPatch{NamespacePatterns: []string{one("shop-pr-*", "other-*")}}),
		excepting(api.Source{Kind: "team", Team: own}, toLedger()),
		excepting(api.Source{Kind: "service", Team: "shop", Service: "checkout"}, api.Target{Team: own}),
		excepting(api.Source{Kind: "namespace", Namespace: one("x", "y", "shop-pr-1")}, api.Target{Team: own}),
		deleting(records.KindException, exception),
		deleting(records.KindService, one("pay/ledger", "shop/checkout")),
		func(ch *change) error {
			_, err := ch.updateException(exception, api.ExceptionPatch{Reason: nullable.NewNullableWithValue(extra)})
			return err
		},
		applying("settings: {node_ports: " + one("open", "closed") + "}"),
		movingTo(extra, map[string]string{"x": "y", "y": "x"}[extra]),
		applying("source: git\nteams: []"),
	}
	return edits[random.IntN(len(edits))]
}

// withoutReusedNames leaves out the one case in which a team does not come back as itself.
func (w *revertWorld) withoutReusedNames(e edit) edit {
	return func(ch *change) error {
		err := e(ch)
		for _, log := range w.logs {
			for _, c := range log.Changes {
				if c.Key.Kind == records.KindTeam && c.After == nil && ch.Records.Get(c.Key) != nil {
					return errors.New("the name has been used")
				}
			}
		}
		return err
	}
}

func TestATeamDoesNotGetTheHistoryOfAnotherThatHadItsName(t *testing.T) {
	w := newRevertWorld(t)
	deleted := w.do(deletingTeam("third", records.Keep))
	w.reverts(w.do(creatingTeam(api.NewTeam{Name: "third", Adopt: true})))
	w.reverts(deleted)
	if created := w.Records.Team("third").CreatedAt; !created.Equal(w.Now) {
		t.Errorf("its members see the audit log from %s on", created)
	}
}

func TestRandomChangesRevertInReverseOrderAndComeBackAgain(t *testing.T) {
	reverted := 0
	for seed := range uint64(150) {
		random, w := rand.New(rand.NewPCG(seed, 0)), newRevertWorld(t)
		var revisions []int64
		states := []map[string]string{w.state()}
		for range 20 {
			if revision, _ := w.try(w.withoutReusedNames(randomEdit(random, w))); revision != 0 {
				revisions, states = append(revisions, revision), append(states, w.state())
			}
		}
		check := func(i int, want map[string]string) {
			var err error
			revisions[i], _, err = w.revert(revisions[i])
			if diff := cmp.Diff(want, w.state()); err != nil || diff != "" {
				t.Fatalf("seed %d, change %d: %v (-want +got):\n%s", seed, i, err, diff)
			}
			reverted++
		}
		for i := range slices.Backward(revisions) {
			check(i, states[i])
		}
		for i := range revisions {
			check(i, states[i+1])
		}
	}
	if reverted < 1500 {
		t.Errorf("only %d revisions were reverted: too many of the edits are refused", reverted)
	}
}
