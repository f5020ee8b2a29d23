package app

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// This file fits the teams and retirements that a revert has put back to the namespaces as they are now.

func (r *reverter) placeNamespaces() error {
	names := sets.New[string]()
	var teams []string
	for _, c := range r.log.Changes {
		if c.Key.Kind == records.KindRetired {
			names.Insert(c.Key.ID)
		}
		if c.Key.Kind == records.KindTeam && !onlyPins(c.Change) {
			teams = append(teams, c.Key.ID)
		}
	}
	for _, name := range teams {
		current, restored := r.base.Team(name), r.Records.Team(name)
		if current != nil {
			names.Insert(r.before.Namespaces(current)...)
		}
		if restored == nil {
			continue
		}
		current = cmp.Or(current, &records.Team{})
		if err := r.checkClaims(current, restored); err != nil {
			return err
		}
		r.settlePins(current, restored)
		names.Insert(r.Namespaces(restored)...)
	}
	for _, name := range sets.List(names) {
		if err := r.placeNamespace(name); err != nil {
			return err
		}
	}
	return nil
}

// checkClaims refuses names and patterns that have become another team's.
func (r *reverter) checkClaims(current, restored *records.Team) error {
	for _, name := range restored.Named() {
		for other := range r.Records.OverlapCandidates(name) {
			if other.Name != restored.Name && (slices.Contains(other.Named(), name) || other.Matches(name)) {
				return r.refuse("namespace %s now belongs to team %s: take it out of that team first", name, other.Name)
			}
		}
	}
	for _, pattern := range restored.Patterns {
		if slices.Contains(current.Patterns, pattern) {
			continue
		}
		if err := r.checkPattern(restored, "", pattern); err != nil {
			return r.refuse("the pattern %s", err)
		}
	}
	return nil
}

// settlePins keeps the entries for matched namespaces that later records need, and drops those of namespaces that have gone.
func (r *reverter) settlePins(current, restored *records.Team) {
	team := restored
	for _, n := range restored.Namespaces {
		if n.Origin != records.Matched {
			continue
		}
		if live := r.place(n.Name).Live; live != nil && string(live.UID) == n.UID {
			continue
		}
		if pinned, _ := current.Namespace(n.Name); pinned == n {
			continue // The manager is about to clear it.
		}
		team = team.Without(n.Name)
		for _, dependent := range r.Records.NamespaceDependents(n.Name) {
			if records.RevisionOf(dependent) == r.draft.Revision {
				r.draft.Drop(dependent.Key())
				r.leaveOut("The %s does not come back, since namespace %s has been deleted.", records.InWords(dependent), n.Name)
			}
		}
	}
	for _, n := range current.Namespaces {
		if _, listed := team.Namespace(n.Name); listed || !team.Matches(n.Name) {
			continue
		}
		if n.Origin == records.Matched {
			team = team.With(n)
		} else if live := r.place(n.Name).Live; live != nil && len(r.Records.NamespaceDependents(n.Name)) > 0 {
			team = team.With(records.Namespace{Name: n.Name, Origin: records.Matched, UID: string(live.UID)})
		}
	}
	r.draft.Restore(team, restored.CreatedAt)
}

func (r *reverter) placeNamespace(name string) error {
	was, is := r.before.Place(name), r.Place(name)
	_, retirementLogged := r.logged[records.Key{Kind: records.KindRetired, ID: name}]
	stays := was.Team != nil && is.Team != nil && was.Team.Name == is.Team.Name
	if stays && !retirementLogged {
		return nil
	}
	r.namespaces.Insert(name)
	if was.Team != nil && !stays {
		if err := r.checkLeaving(was); err != nil {
			return err
		}
	}
	switch {
	case is.Team == nil:
		return r.keepRetired(was)
	case was.Team == nil:
		return r.rejoin(was, is)
	}
	r.draft.Drop(records.Key{Kind: records.KindRetired, ID: name})
	return nil
}

// checkLeaving is checkDependents for a namespace that leaves its team.
func (r *reverter) checkLeaving(was view.Placement) error {
	dependents := slices.DeleteFunc(r.Records.NamespaceDependents(was.Name), func(d records.Record) bool {
		// An exception from the namespace, or an acknowledgement of it, may be from before it joined.
		switch d := d.(type) {
		case *records.Exception:
			if d.Source.Kind == records.FromNamespace && d.Target.Namespace != was.Name && d.CreatedAt.Before(r.log.At) {
				return true
			}
		case *records.Acknowledgement:
			if d.Team == "" {
				return true
			}
		}
		return records.RevisionOf(d) == r.draft.Revision
	})
	return r.clear(dependents, "namespace "+was.Name+" in team "+was.Team.Name)
}

// rejoin takes back a namespace that is in no team now.
func (r *reverter) rejoin(was, is view.Placement) error {
	key := records.Key{Kind: records.KindRetired, ID: was.Name}
	left, _ := r.logged[key].After.(*records.Retired)
	same := was.Live != nil && (left != nil && left.UID == string(was.Live.UID) || was.Retired != nil && was.Retired.FormerTeam == is.Team.Name)
	switch {
	case is.Origin == records.Matched && !same:
		r.warn("a pattern of team %s matches namespace %s, which joins it at once", is.Team.Name, was.Name)
	case was.Terminating() && is.Origin != records.Matched, was.Retired != nil && was.Retired.Disposition == records.Delete:
		return r.refuse("namespace %s is being deleted: try again when it is gone", was.Name)
	case was.Live == nil:
		r.draft.Restore(is.Team.With(records.Namespace{Name: was.Name, Origin: records.Created}), is.Team.CreatedAt)
		r.leaveOut("Namespace %s no longer exists. It is created again, empty: what ran in it does not come back.", was.Name)
	case !same:
		return r.refuse("namespace %s is not the one that left team %s: someone has created it since", was.Name, is.Team.Name)
	case slices.Contains(r.Records.Settings().PlatformNamespaces, was.Name):
		return r.refuse("namespace %s is in platform_namespaces now: take it out of that list first", was.Name)
	case was.Retired == nil || was.Released():
		r.warn("namespace %s was released, and joins team %s again with whatever runs in it now", was.Name, is.Team.Name)
	}
	r.draft.Drop(key)
	return nil
}

// keepRetired sees to a namespace that is in no team after the revert. That never deletes it, or hands it to the platform unasked.
func (r *reverter) keepRetired(was view.Placement) error {
	key := records.Key{Kind: records.KindRetired, ID: was.Name}
	restored := r.Records.Retired(was.Name)
	applies := restored != nil && was.Live != nil && restored.UID == string(was.Live.UID)
	switch {
	case was.Team == nil && (was.Live == nil || was.Terminating() || !applies && was.Retired == nil):
		r.putBackStored(key)
		r.leaveOut("Namespace %s has been deleted or released since, and stays as it is.", was.Name)
	case was.Live == nil:
		r.putBackStored(key)
	case was.Retired != nil && was.Retired.Disposition == records.Delete:
		return r.refuse("namespace %s is being deleted, which cannot be stopped", was.Name)
	case applies && was.Team != nil && r.logged[key].After != nil:
		return r.refuse("namespace %s now belongs to team %s", was.Name, was.Team.Name)
	case applies && restored.Disposition == records.Delete:
		kept := new(*restored)
		kept.Disposition = records.Keep
		r.draft.Restore(kept, restored.CreatedAt)
		r.leaveOut("Namespace %s stays retired: a revert never deletes a namespace.", was.Name)
	case applies && restored.Disposition == records.Keep && r.staysPlatform(was.Name):
		return r.refuse("namespace %s is in platform_namespaces now: take it out of that list first", was.Name)
	case applies:
	case was.Team == nil:
		r.putBackStored(key)
		r.leaveOut("Namespace %s stays retired: `bulkhead namespaces release %[1]s` hands it to the platform.", was.Name)
	default:
		r.retire(was)
	}
	return nil
}

func (r *reverter) staysPlatform(name string) bool {
	return slices.Contains(r.base.Settings().PlatformNamespaces, name) && slices.Contains(r.Records.Settings().PlatformNamespaces, name)
}

func (r *reverter) retire(was view.Placement) {
	team := was.Team
	r.draft.Restore(&records.Retired{
		Name: was.Name, UID: string(was.Live.UID), FormerTeam: team.Name, Origin: was.Origin, Disposition: records.Keep,
		Isolation: team.Isolation, NodePorts: team.NodePorts, Egress: team.Egress, BlocksPlatform: team.BlocksPlatform,
	}, time.Time{})
	r.retiredNow.Insert(was.Name)
	r.leaveOut("Namespace %s stays, retired, and as isolated as it is now: `bulkhead namespaces release %[1]s` hands it to the platform.", was.Name)
}

// putBackStored takes back what the revert has done to one record.
func (r *reverter) putBackStored(key records.Key) {
	if stored := r.base.Get(key); stored != nil {
		r.draft.Restore(stored, time.Time{})
	} else {
		r.draft.Drop(key)
	}
}

// checkPlatform looks at the namespaces that come back into platform_namespaces.
func (r *reverter) checkPlatform() error {
	settings := new(*r.Records.Settings())
	for _, name := range r.Records.Settings().PlatformNamespaces {
		if slices.Contains(r.base.Settings().PlatformNamespaces, name) {
			continue
		}
		if r.retiredNow.Has(name) {
			settings.PlatformNamespaces = slices.DeleteFunc(slices.Clone(settings.PlatformNamespaces), func(s string) bool { return s == name })
			r.draft.Restore(settings, time.Time{})
			r.leaveOut("Namespace %s is not put back in platform_namespaces while it is retired.", name)
			continue
		}
		if owner := r.Records.Owner(name); owner != nil && !records.Reserved(name, r.Home) {
			return r.refuse("namespace %s now belongs to team %s, so it cannot be in platform_namespaces", name, owner.Name)
		}
		if p := r.place(name); p.Retired != nil && !p.Released() {
			return r.refuse("namespace %s is retired now, so it cannot be in platform_namespaces: release it first", name)
		}
	}
	return nil
}
