package records

import "iter"

// Install returns the install's identity.
func (s *Snapshot) Install() *Install { return get[*Install](s, KindInstall, "") }

// Settings returns the cluster-wide settings.
func (s *Snapshot) Settings() *Settings { return get[*Settings](s, KindSettings, "") }

// Guardrails returns the guardrails' settings.
func (s *Snapshot) Guardrails() *Guardrails { return get[*Guardrails](s, KindGuardrails, "") }

// Rule returns a team's rule, or with "" one for all teams, or nil.
func (s *Snapshot) Rule(team, name string) *Rule { return get[*Rule](s, KindRule, team+"/"+name) }

// RulesOf yields a team's rules, or with "" those for all teams, whose name sorts after the given one.
func (s *Snapshot) RulesOf(team, after string) iter.Seq[*Rule] {
	return scan[*Rule](s.table(KindRule), team+"/", after)
}

// Rules yields every rule.
func (s *Snapshot) Rules() iter.Seq[*Rule] { return scan[*Rule](s.table(KindRule), "", "") }

// Team returns the team of that name, or nil.
func (s *Snapshot) Team(name string) *Team { return get[*Team](s, KindTeam, name) }

// Teams yields the teams whose name sorts after the given one.
func (s *Snapshot) Teams(after string) iter.Seq[*Team] {
	return scan[*Team](s.table(KindTeam), "", after)
}

// Owner returns the team that names the namespace or has a pattern for it, or nil.
func (s *Snapshot) Owner(namespace string) *Team {
	for t := range linked[*Team](s, link{byNamespace, namespace}, "") {
		return t
	}
	for i := 0; i <= len(namespace); i++ {
		for t := range scan[*Team](&s.index[byPattern], namespace[:i]+"*", "") {
			if t.Matches(namespace) {
				return t
			}
		}
	}
	return nil
}

// OverlapCandidates yields the teams whose patterns or listed namespaces could overlap the pattern, some of them twice.
func (s *Snapshot) OverlapCandidates(pattern string) iter.Seq[*Team] {
	prefix := PatternPrefix(pattern)
	scans := []iter.Seq[*Team]{scan[*Team](&s.index[byPattern], prefix, ""), scan[*Team](&s.index[byNamespace], prefix, "")}
	for i := range len(prefix) {
		scans = append(scans, scan[*Team](&s.index[byPattern], prefix[:i]+"*", ""))
	}
	return func(yield func(*Team) bool) {
		for _, teams := range scans {
			for t := range teams {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// PinnedUID returns the UID of the matched namespace that records refer to by this name, or "".
func (s *Snapshot) PinnedUID(namespace string) string {
	for t := range linked[*Team](s, link{byPinned, namespace}, "") {
		n, _ := t.Namespace(namespace)
		return n.UID
	}
	return ""
}

// Retired returns the record of a retired namespace, or nil.
func (s *Snapshot) Retired(name string) *Retired { return get[*Retired](s, KindRetired, name) }

// AllRetired yields the retired namespaces.
func (s *Snapshot) AllRetired() iter.Seq[*Retired] {
	return scan[*Retired](s.table(KindRetired), "", "")
}

// Released yields the retired namespaces that are being released to the platform.
func (s *Snapshot) Released() iter.Seq[*Retired] {
	return linked[*Retired](s, link{index: byRelease}, "")
}

// Service returns the record of a service, or nil.
func (s *Snapshot) Service(namespace, name string) *Service {
	return get[*Service](s, KindService, namespace+"/"+name)
}

// Services yields every service record.
func (s *Snapshot) Services() iter.Seq[*Service] { return scan[*Service](s.table(KindService), "", "") }

// ServicesOf yields a team's service records.
func (s *Snapshot) ServicesOf(team string) iter.Seq[*Service] {
	return linked[*Service](s, link{byTeamOfService, team}, "")
}

// Member returns the member with that id, or nil.
func (s *Snapshot) Member(id string) *Member { return get[*Member](s, KindMember, id) }

// MembersOf yields a team's members whose id sorts after the given one, oldest first.
func (s *Snapshot) MembersOf(team, after string) iter.Seq[*Member] {
	return linked[*Member](s, link{byTeamOfMember, team}, after)
}

// Memberships yields a user's or group's entry in each of its teams.
func (s *Snapshot) Memberships(kind MemberKind, name string) iter.Seq[*Member] {
	return linked[*Member](s, subjectLink(kind, name), "")
}

// Exception returns the exception with that id, or nil.
func (s *Snapshot) Exception(id string) *Exception { return get[*Exception](s, KindException, id) }

// Exceptions yields the exceptions whose id sorts after the given one, oldest first.
func (s *Snapshot) Exceptions(after string) iter.Seq[*Exception] {
	return scan[*Exception](s.table(KindException), "", after)
}

// Touching is Exceptions for those that name the team at either end.
func (s *Snapshot) Touching(team, after string) iter.Seq[*Exception] {
	return linked[*Exception](s, link{byEitherTeam, team}, after)
}

// Into yields the exceptions with exactly this target.
func (s *Snapshot) Into(t Target) iter.Seq[*Exception] {
	return linked[*Exception](s, targetLink(t), "")
}

// IntoServicesIn yields the exceptions whose target is a service in the namespace.
func (s *Snapshot) IntoServicesIn(namespace string) iter.Seq[*Exception] {
	return scan[*Exception](&s.index[byTargetService], namespace+"/", "")
}

// Restricted yields the teams and retired namespaces whose egress is restricted while they are isolated.
func (s *Snapshot) Restricted() iter.Seq[Record] {
	return scan[Record](&s.index[byRestricted], "", "")
}

// HasRestricted reports whether Restricted yields anything.
func (s *Snapshot) HasRestricted() bool { return s.index[byRestricted].Len() > 0 }

// IntoKind yields the exceptions to every target of one kind outside the teams.
func (s *Snapshot) IntoKind(kind TargetKind) iter.Seq[*Exception] {
	return scan[*Exception](&s.index[byOutsideTarget], string(kind)+"/", "")
}

// FromTeam yields the exceptions whose source is the whole team.
func (s *Snapshot) FromTeam(team string) iter.Seq[*Exception] {
	return linked[*Exception](s, link{bySourceTeam, team}, "")
}

// FromSelectors yields the exceptions whose source is a team selector.
func (s *Snapshot) FromSelectors() iter.Seq[*Exception] {
	return scan[*Exception](&s.index[bySourceTeams], "", "")
}

// IntoSelectors yields the exceptions whose target is a team selector.
func (s *Snapshot) IntoSelectors() iter.Seq[*Exception] {
	return scan[*Exception](&s.index[byTargetTeams], "", "")
}

// AllFromTeam yields the exceptions whose source is the whole team, by its name or by a selector.
func (s *Snapshot) AllFromTeam(t *Team) iter.Seq[*Exception] {
	return followedBy(s.FromTeam(t.Name), s.FromSelectors(), func(e *Exception) bool { return s.Selects(e.Source.Teams, t) })
}

// AllIntoTeam yields the exceptions whose target is the whole team, by its name or by a selector.
func (s *Snapshot) AllIntoTeam(t *Team) iter.Seq[*Exception] {
	return followedBy(s.Into(Target{Team: t.Name}), s.IntoSelectors(), func(e *Exception) bool { return s.Selects(e.Target.Teams, t) })
}

// followedBy yields all of first, and then those of second that are to be kept.
func followedBy(first, second iter.Seq[*Exception], keep func(*Exception) bool) iter.Seq[*Exception] {
	return func(yield func(*Exception) bool) {
		for e := range first {
			if !yield(e) {
				return
			}
		}
		for e := range second {
			if keep(e) && !yield(e) {
				return
			}
		}
	}
}

// WithNamedPorts yields the exceptions that have NamedPodPorts.
func (s *Snapshot) WithNamedPorts() iter.Seq[*Exception] {
	return scan[*Exception](&s.index[byNamedPort], "", "")
}

// HasNamedPorts reports whether WithNamedPorts yields anything.
func (s *Snapshot) HasNamedPorts() bool { return s.index[byNamedPort].Len() > 0 }

// StrictIn yields the strict services of a namespace.
func (s *Snapshot) StrictIn(namespace string) iter.Seq[*Service] {
	return linked[*Service](s, link{byStrictNamespace, namespace}, "")
}

// FromNamespace yields the exceptions whose source is the namespace or a service in it.
func (s *Snapshot) FromNamespace(namespace string) iter.Seq[*Exception] {
	return scan[*Exception](&s.index[bySourceNamespace], namespace+"/", "")
}

// FromService yields the exceptions whose source is the service.
func (s *Snapshot) FromService(namespace, name string) iter.Seq[*Exception] {
	return linked[*Exception](s, link{bySourceNamespace, namespace + "/" + name}, "")
}

// FromNodes yields the exceptions whose source is the nodes, the API server or Cilium's Ingress, which run on nodes.
func (s *Snapshot) FromNodes() iter.Seq[*Exception] {
	return linked[*Exception](s, link{index: bySourceNodes}, "")
}

// TeamsOf returns the teams that a record belongs to or names. The record may be nil.
func (s *Snapshot) TeamsOf(r Record) []string {
	if r == nil {
		return nil
	}
	return r.teams(s)
}
