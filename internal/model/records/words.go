package records

import (
	"cmp"
	"fmt"
)

// InWords describes a record, such as "user ada as editor of team shop".
func InWords(r Record) string {
	switch r := r.(type) {
	case *Install:
		return "the install's identity"
	case *Settings:
		return "the network settings"
	case *Guardrails:
		return "the guardrails"
	case *Team:
		return "team " + r.Name
	case *Retired:
		what := map[Disposition]string{Release: "release of", Delete: "deletion of"}[r.Disposition]
		if r.FormerTeam == "" {
			return fmt.Sprintf("%s namespace %s", cmp.Or(what, "retired"), r.Name)
		}
		return fmt.Sprintf("%s namespace %s, formerly of team %s", cmp.Or(what, "retired"), r.Name, r.FormerTeam)
	case *Service:
		return fmt.Sprintf("service %s/%s of team %s", r.Namespace, r.Name, r.Team)
	case *Member:
		return fmt.Sprintf("%s %s as %s of team %s", r.Kind, r.Name, r.Role, r.Team)
	case *Rule:
		return fmt.Sprintf("rule %s for %s", r.Name, teamOrAll(r.Team))
	case *Approval:
		return fmt.Sprintf("approval of image %s for %s", r.Image, teamOrAll(r.Team))
	case *Bundle:
		if r.Team == "" {
			return "cluster bundle " + r.Name
		}
		return fmt.Sprintf("bundle %s of team %s", r.Name, r.Team)
	case *Exception:
		if r.State == Approved {
			return "exception " + r.InWords()
		}
		return "request for an exception " + r.InWords()
	case *Acknowledgement:
		return "acknowledgement of the finding " + r.InWords()
	case *Channel:
		return "notification channel " + r.Name
	case *Quarantine:
		return "quarantine of " + r.Subject().InWords()
	}
	return r.Key().String()
}

func teamOrAll(team string) string {
	if team == "" {
		return "all teams"
	}
	return "team " + team
}
