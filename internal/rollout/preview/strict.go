package preview

import (
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file has what differs in the preview of a strict team or service.

// Switches are set for the previewed team, on a draft. The zero value leaves the team as it is.
type Switches struct {
	AdmitPlatform, AdmitOwnTeam *bool
	// Strict is a service of the team.
	Strict records.Target
}

// Set reports whether there is any.
func (s Switches) Set() bool { return s != Switches{} }

func (s Switches) applyTo(v view.View, name string) view.View {
	if !s.Set() {
		return v
	}
	draft, team := v.Records.Draft("", v.Now), *v.Records.Team(name)
	if s.AdmitPlatform != nil {
		team.BlocksPlatform = !*s.AdmitPlatform
	}
	if s.AdmitOwnTeam != nil {
		team.BlocksOwnTeam = !*s.AdmitOwnTeam
	}
	draft.Put(&team)
	if t := s.Strict; t.Service != "" {
		service := records.Service{Team: t.Team, Namespace: t.Namespace, Name: t.Service}
		if stored := v.Records.Service(t.Namespace, t.Service); stored != nil {
			service = *stored
		}
		service.Strict = true
		draft.Put(&service)
	}
	v.Records = draft.Snapshot
	return v
}
