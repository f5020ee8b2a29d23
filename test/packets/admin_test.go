package packets

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/oapi-codegen/nullable"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/packets/lab"
)

// This file is what an admin does, all of it through the REST API and with ?wait=true.

func read(response *http.Response, err error) (status int, body []byte, _ error) {
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", response.Request.Method, response.Request.URL, response.Status, body)
	}
	return response.StatusCode, body, err
}

// applied returns a write's answer. It waits further only after a 202, so that the probes
// which follow also test what any other answer claims.
func (s *scene) applied(status int, body []byte, err error) []byte {
	s.Helper()
	s.must(err)
	if status == http.StatusAccepted {
		s.must(bulkhead.AwaitSync(s.ctx))
	}
	return body
}

// team makes an isolated team, and returns the name that it shares with its first namespace.
func (s *scene) team(name string, moreNamespaces ...string) string {
	s.Helper()
	name = s.unique(name)
	team := api.NewTeam{Name: name, Namespaces: append([]string{name}, moreNamespaces...)}
	s.applied(read(bulkhead.API.CreateTeam(s.ctx, &api.CreateTeamParams{Wait: new(true)}, team)))
	s.Cleanup(func() {
		// Released namespaces have no policies left to slow the enforcer down.
		params := &api.DeleteTeamParams{Namespaces: new(api.DispositionRelease)}
		_, _, err := read(bulkhead.API.DeleteTeam(s.ctx, name, params))
		s.must(err)
		s.must(bulkhead.AwaitSync(s.ctx))
	})
	return name
}

func (s *scene) editTeam(team string, patch api.TeamPatch) {
	s.Helper()
	s.applied(read(bulkhead.API.UpdateTeam(s.ctx, team, &api.UpdateTeamParams{Wait: new(true)}, patch)))
}

// keepOnly leaves a team with just its first namespace.
func (s *scene) keepOnly(team string, others api.Disposition) {
	s.Helper()
	params := &api.UpdateTeamParams{Wait: new(true), Namespaces: &others}
	s.applied(read(bulkhead.API.UpdateTeam(s.ctx, team, params, api.TeamPatch{Namespaces: []string{team}})))
}

func (s *scene) release(retired string) {
	s.Helper()
	patch := api.NamespacePatch{Disposition: api.DispositionRelease}
	s.applied(read(bulkhead.API.UpdateNamespace(s.ctx, retired, &api.UpdateNamespaceParams{Wait: new(true)}, patch)))
}

// settings changes the global settings until the test ends.
func (s *scene) settings(patch api.SettingsPatch) {
	s.Helper()
	update := func(patch api.SettingsPatch) {
		s.Helper()
		s.applied(read(bulkhead.API.UpdateSettings(s.ctx, &api.UpdateSettingsParams{Wait: new(true)}, patch)))
	}
	s.Cleanup(func() {
		update(api.SettingsPatch{IsolationEnabled: new(true), NodePorts: api.NodePortsOpen, PlatformNamespaces: nullable.NewNullNullable[[]string]()})
	})
	update(patch)
}

// both returns each port over TCP and UDP.
func both(numbers ...int32) []api.Port {
	var ports []api.Port
	for _, number := range numbers {
		ports = append(ports, api.Port{Port: number, Protocol: "TCP"}, api.Port{Port: number, Protocol: "UDP"})
	}
	return ports
}

func fromTeam(team string) api.Source { return api.Source{Kind: api.SourceKindTeam, Team: team} }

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
		_, body, err := read(bulkhead.API.CreateException(s.ctx, &api.CreateExceptionParams{DryRun: new(true)}, exception))
		var preview api.Exception
		if err == nil && (json.Unmarshal(body, &preview) != nil || preview.Status != api.ExceptionStatusActive || preview.StatusReason != "") {
			err = fmt.Errorf("the exception would not be active: %s", body)
		}
		return err
	}))
	var stored api.Exception
	body := s.applied(read(bulkhead.API.CreateException(s.ctx, &api.CreateExceptionParams{Wait: new(true)}, exception)))
	s.must(json.Unmarshal(body, &stored))
	return stored.ID
}

func (s *scene) editException(id string, patch api.ExceptionPatch) {
	s.Helper()
	s.applied(read(bulkhead.API.UpdateException(s.ctx, id, &api.UpdateExceptionParams{Wait: new(true)}, patch)))
}

func (s *scene) revoke(id string) {
	s.Helper()
	s.applied(read(bulkhead.API.DeleteException(s.ctx, id, &api.DeleteExceptionParams{Wait: new(true)})))
}

// whileStopped runs f with no Bulkhead process at all.
func (s *scene) whileStopped(f func()) {
	s.Helper()
	s.must(bulkhead.Stop(s.ctx))
	defer func() { s.must(bulkhead.Start(s.ctx)) }()
	f()
}
