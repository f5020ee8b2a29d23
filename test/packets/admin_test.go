package packets

import (
	"cmp"
	"fmt"
	"net/http"
	"sync"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// This file is what an admin does, all of it through the REST API and with ?wait=true.

// reply is what the client's many response types share.
type reply interface {
	StatusCode() int
	GetBody() []byte
}

func succeeded(r reply, err error) error {
	if err == nil && r.StatusCode() >= http.StatusMultipleChoices {
		return fmt.Errorf("answer %d: %s", r.StatusCode(), r.GetBody())
	}
	return err
}

// applied waits only after a 202. Any other success claims that the change is applied,
// and the probes that follow test that claim.
func (s *scene) applied(r reply, err error) {
	s.Helper()
	s.must(succeeded(r, err))
	if r.StatusCode() == http.StatusAccepted {
		s.must(bulkhead.AwaitSync(s.ctx))
	}
}

// team makes an isolated team, and returns the name that it shares with its first namespace.
func (s *scene) team(name string, moreNamespaces ...string) string {
	s.Helper()
	name = s.unique(name)
	s.createTeam(api.NewTeam{Name: name, Namespaces: append([]string{name}, moreNamespaces...)})
	s.Cleanup(func() {
		// Released namespaces have no policies left to slow the enforcer down.
		params := &api.DeleteTeamParams{Namespaces: new(api.DispositionRelease)}
		s.must(succeeded(bulkhead.API.DeleteTeamWithResponse(s.ctx, name, params)))
		s.must(bulkhead.AwaitSync(s.ctx))
	})
	return name
}

// createTeam leaves it to the test to delete the team.
func (s *scene) createTeam(team api.NewTeam) {
	s.Helper()
	s.applied(bulkhead.API.CreateTeamWithResponse(s.ctx, &api.CreateTeamParams{Wait: new(true)}, team))
}

func (s *scene) deleteTeam(team string, namespaces api.Disposition) {
	s.Helper()
	s.applied(bulkhead.API.DeleteTeamWithResponse(s.ctx, team, &api.DeleteTeamParams{Wait: new(true), Namespaces: &namespaces}))
}

func (s *scene) labelTeam(team string, labels map[string]string) {
	s.Helper()
	s.editTeam(team, api.TeamPatch{Labels: nullable.NewNullableWithValue(labels)})
}

func (s *scene) editTeam(team string, patch api.TeamPatch) {
	s.Helper()
	s.applied(bulkhead.API.UpdateTeamWithResponse(s.ctx, team, &api.UpdateTeamParams{Wait: new(true)}, patch))
}

// keepOnly leaves a team with just its first namespace.
func (s *scene) keepOnly(team string, others api.Disposition) {
	s.Helper()
	params := &api.UpdateTeamParams{Wait: new(true), Namespaces: &others}
	s.applied(bulkhead.API.UpdateTeamWithResponse(s.ctx, team, params, api.TeamPatch{Namespaces: []string{team}}))
}

func (s *scene) release(retired string) {
	s.Helper()
	patch := api.NamespacePatch{Disposition: api.DispositionRelease}
	s.applied(bulkhead.API.UpdateNamespaceWithResponse(s.ctx, retired, &api.UpdateNamespaceParams{Wait: new(true)}, patch))
}

// settings changes the global settings until the test ends.
func (s *scene) settings(patch api.SettingsPatch) {
	s.Helper()
	update := func(patch api.SettingsPatch) {
		s.Helper()
		s.applied(bulkhead.API.UpdateSettingsWithResponse(s.ctx, &api.UpdateSettingsParams{Wait: new(true)}, patch))
	}
	s.Cleanup(func() {
		update(api.SettingsPatch{
			IsolationEnabled: new(true), NodePorts: api.NodePortsOpen, PlatformNamespaces: nullable.NewNullNullable[[]string](), AdminTier: new(false),
			BlockedRanges: nullable.NewNullNullable[[]string](), ClusterDNS: nullable.NewNullNullable[[]string](),
		})
	})
	update(patch)
}

// sweep tells Bulkhead of all that the cluster holds, however far its watches lag.
func (s *scene) sweep() {
	s.Helper()
	s.applied(bulkhead.API.RunSyncWithResponse(s.ctx, &api.RunSyncParams{Wait: new(true)}))
	s.must(bulkhead.AwaitSync(s.ctx))
}

// both returns each port over the test's protocols.
func both(numbers ...int32) []api.Port {
	var ports []api.Port
	for _, number := range numbers {
		for _, protocol := range protocols {
			ports = append(ports, api.Port{Port: number, Protocol: string(protocol)})
		}
	}
	return ports
}

var fromNodes = api.Source{Kind: api.SourceKindNodes}

func fromTeam(team string) api.Source { return api.Source{Kind: api.SourceKindTeam, Team: team} }

func fromTeams(selector string) api.Source {
	return api.Source{Kind: api.SourceKindTeams, Teams: selector}
}

// into names the pod's Service, in the namespace that has its team's name.
func into(pod *lab.Pod) api.Target {
	return api.Target{Team: pod.Spec.Namespace, Service: pod.Spec.Name}
}

func (s *scene) allow(source api.Source, target api.Target, ports ...int32) string {
	s.Helper()
	return s.addException(api.NewException{Source: source, Target: target, Ports: both(ports...)})
}

func (s *scene) addException(exception api.NewException) string {
	s.Helper()
	// Bulkhead hears of Services and their endpoints by watches, which may lag behind the test.
	s.must(lab.Await(s.ctx, func() error {
		r, err := bulkhead.API.CreateExceptionWithResponse(s.ctx, &api.CreateExceptionParams{DryRun: new(true)}, exception)
		if err := succeeded(r, err); err != nil {
			return err
		}
		if preview := cmp.Or(r.JSON200, r.JSON201); preview.Status != api.ExceptionStatusActive || preview.StatusReason != "" && exception.Target.Kind == "" {
			return fmt.Errorf("the exception would not be active: %s", r.Body)
		}
		return nil
	}))
	r, err := bulkhead.API.CreateExceptionWithResponse(s.ctx, &api.CreateExceptionParams{Wait: new(true)}, exception)
	s.applied(r, err)
	return cmp.Or(r.JSON201, r.JSON202).ID
}

func (s *scene) editException(id string, patch api.ExceptionPatch) {
	s.Helper()
	s.applied(bulkhead.API.UpdateExceptionWithResponse(s.ctx, id, &api.UpdateExceptionParams{Wait: new(true)}, patch))
}

func (s *scene) revoke(id string) {
	s.Helper()
	s.applied(bulkhead.API.DeleteExceptionWithResponse(s.ctx, id, &api.DeleteExceptionParams{Wait: new(true)}))
}

// addLasting is addException for one that no team's deletion takes along.
func (s *scene) addLasting(exception api.NewException) string {
	s.Helper()
	id := s.addException(exception)
	s.Cleanup(func() { s.revoke(id) })
	return id
}

func (s *scene) suspend(id string) {
	s.Helper()
	s.applied(bulkhead.API.SuspendExceptionWithResponse(s.ctx, id, &api.SuspendExceptionParams{Wait: new(true)}, api.NewSuspension{}))
}

func (s *scene) resume(id string) {
	s.Helper()
	s.applied(bulkhead.API.ResumeExceptionWithResponse(s.ctx, id, &api.ResumeExceptionParams{Wait: new(true)}))
}

// revision returns the last change to the records.
func (s *scene) revision() int64 {
	s.Helper()
	status, err := bulkhead.API.GetSyncWithResponse(s.ctx)
	s.must(succeeded(status, err))
	return status.JSON200.Revision
}

func (s *scene) revert(revision int64) {
	s.Helper()
	s.applied(bulkhead.API.RevertRevisionWithResponse(s.ctx, revision, &api.RevertRevisionParams{Wait: new(true)}))
}

// setStrict takes the pod's Service, in the namespace that has its team's name.
func (s *scene) setStrict(pod *lab.Pod, strict bool) {
	s.Helper()
	params := &api.UpdateServiceParams{Wait: new(true)}
	s.applied(bulkhead.API.UpdateServiceWithResponse(s.ctx, pod.Spec.Namespace, pod.Spec.Name, params, api.ServicePatch{Strict: &strict}))
}

// quarantine returns the function that lifts it. That also runs when the test ends.
func (s *scene) quarantine(target api.Target) (id string, lift func()) {
	s.Helper()
	body := api.NewQuarantine{Team: target.Team, Service: target.Service, Reason: "a drill"}
	r, err := bulkhead.API.StartQuarantineWithResponse(s.ctx, &api.StartQuarantineParams{Wait: new(true)}, body)
	s.applied(r, err)
	id = cmp.Or(r.JSON201, r.JSON202).ID
	lift = sync.OnceFunc(func() {
		s.applied(bulkhead.API.LiftQuarantineWithResponse(s.ctx, id, &api.LiftQuarantineParams{Wait: new(true)}))
	})
	s.Cleanup(lift)
	return id, lift
}

// whileStopped runs f with no Bulkhead process at all.
func (s *scene) whileStopped(f func()) {
	s.Helper()
	s.must(bulkhead.Stop(s.ctx))
	defer func() { s.must(bulkhead.Start(s.ctx)) }()
	f()
}
