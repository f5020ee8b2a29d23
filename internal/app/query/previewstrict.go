package query

import (
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
)

// previewSwitches reads the parameters that preview a strict team or service.
func (s Scope) previewSwitches(team string, in api.GetPreviewParams) (preview.Switches, error) {
	switches := preview.Switches{AdmitPlatform: in.AdmitPlatform, AdmitOwnTeam: in.AdmitOwnTeam}
	if in.Strict == nil {
		return switches, nil
	}
	path := ServicePath{Team: team, Name: *in.Strict}
	if namespace, name, qualified := strings.Cut(*in.Strict, "/"); qualified {
		path.Namespace, path.Name = namespace, name
	}
	if path.Name == "" {
		return switches, problem.In(problem.CodeRequired, "strict", "name the service that would be strict")
	}
	ref, err := s.FindService(path.Lookup(s.Records.Team(team)))
	switches.Strict = records.Target{Team: team, Namespace: ref.Namespace, Service: ref.Name}
	return switches, err
}
