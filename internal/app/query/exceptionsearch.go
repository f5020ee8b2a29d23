package query

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/isolation/netpol"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// searchException matches what a row of a list shows of the exception, or its id.
func (s Scope) searchException(p Page, e *records.Exception, status func(*records.Exception) netpol.Status) bool {
	if p.Search == "" || namesID(p.Search, e.ID) || p.matches(e.Reason, e.AppliedBy) ||
		p.matchesSource(e.Source) || p.matchesTarget(e.Target) || p.matchesLabels(e.Labels) {
		return true
	}
	all := "all declared"
	if e.Target.Outside() {
		all = "all ports"
	}
	if len(e.Ports) == 0 && p.matches(all) || slices.ContainsFunc(e.Ports, func(port records.Port) bool { return p.matches(port.String()) }) {
		return true
	}
	if e.Pending != nil && p.matches("edit waits", "edit requested") {
		return true
	}
	if r := s.visibleRequest(e); r != nil && r.Outcome != records.OutcomeApproved && p.matches(string(r.Outcome)) {
		return true
	}
	// The status costs more, so it is left for a search that could be one.
	statuses := []string{string(netpol.Active), string(netpol.Dormant), string(netpol.Expired), string(netpol.Requested), string(netpol.Declined), string(netpol.Suspended)}
	return p.matches(statuses...) && p.matches(string(status(e)))
}

// namesID reports whether the search is an id, or the start or the end of one, as the CLI takes them.
// What could be a port is not.
func namesID(search, id string) bool {
	const shortest = 4
	search = strings.ToLower(strings.TrimSpace(search))
	if len(search) < shortest || !strings.HasPrefix(id, search) && !strings.HasSuffix(id, search) {
		return search == id
	}
	_, err := strconv.ParseUint(search, 10, 16)
	return err != nil || search[0] == '0'
}

// matchesSource and matchesTarget look at the page's and the CLI's words for an end.
func (p Page) matchesSource(source records.Source) bool {
	switch source.Kind {
	case records.FromAny, records.FromCIDR:
		return p.matches(source.InWords())
	case records.FromNamespace:
		return p.matches(source.Namespace+" namespace") || source.Pods != "" && p.matches(source.InWords(), source.Namespace+"/"+source.Pods)
	case records.FromTeams:
		return p.matchesTeams(source.Teams)
	case records.FromNodes:
		return p.matches("cluster nodes")
	case records.FromAPIServer, records.FromCiliumIngress:
		return p.matches(source.InWords()) || p.matches(string(source.Kind))
	case records.FromTeam, records.FromService:
	}
	return p.matchesService(source.Team, source.Namespace, source.Service)
}

func (p Page) matchesTarget(t records.Target) bool {
	if t.ManyTeams() {
		return p.matchesTeams(t.Teams)
	}
	if t.Outside() {
		return p.matches(t.InWords(), strings.TrimSuffix(string(t.Kind)+":"+t.Value(), ":"))
	}
	return p.matchesService(t.Team, t.Namespace, t.Service)
}

func (p Page) matchesTeams(selector string) bool {
	if selector == records.AllTeams {
		return p.matches(records.TeamsInWords(selector), "all-teams")
	}
	return p.matches(records.TeamsInWords(selector), "teams:"+selector)
}

func (p Page) matchesLabels(labels map[string]string) bool {
	for key, value := range labels {
		if p.matches(key + "=" + value) {
			return true
		}
	}
	return false
}

func (p Page) matchesService(team, namespace, service string) bool {
	if service == "" {
		return p.matches(team + " whole team")
	}
	return p.matches(team+"/"+service) || namespace != team && p.matches(namespace+"/"+service)
}
