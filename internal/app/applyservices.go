package app

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/base/syntax"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file applies what a team's entry holds: services and members.

var errSkipped = errors.New("the entry is skipped")

// skips reports, with a warning, whether an entry is for a matched namespace that does not exist.
func (a *applier) skips(team *records.Team, namespace string) bool {
	if _, err := syntax.ParseName("", namespace); err != nil || !team.Matches(namespace) || a.Place(namespace).Team != nil {
		return false
	}
	a.warn("there is no namespace %s, and the records of a matched namespace last only as long as it does: the entry is skipped", namespace)
	return true
}

// declare returns the record of a service that need not exist yet: a file may be applied
// before the workloads are. Prefix and nameField lead to its fields in the entry.
func (a *applier) declare(team *records.Team, prefix, namespace, nameField, name string) (*records.Service, error) {
	if a.skips(team, namespace) {
		return nil, errSkipped
	}
	ref, err := a.locate(team, prefix, namespace, nameField, name)
	if err != nil {
		return nil, err
	}
	return a.register(team, ref)
}

func (a *applier) services() error {
	for _, team := range a.file.Teams {
		for _, entry := range team.Services {
			if err := a.within(entry.At, func() error { return a.service(team.Name, entry) }); err != nil && !errors.Is(err, errSkipped) {
				return err
			}
		}
	}
	for team := range a.base.Teams("") {
		for _, old := range dropped(a, a.base.ServicesOf(team.Name)) {
			target := records.Target{Team: old.Team, Namespace: old.Namespace, Service: old.Name}
			if old.Bare() && count(a.Records.Into(target))+count(a.Records.FromService(old.Namespace, old.Name)) > 0 {
				a.draft.Put(&records.Service{Team: old.Team, Namespace: old.Namespace, Name: old.Name})
			} else {
				a.draft.Remove(old)
			}
		}
	}
	// The limits of a namespace count only the services that stay.
	for _, s := range a.strict {
		if err := a.within(s.At, func() error { return a.reviewStrict(s.service) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) reviewStrict(record *records.Service) error {
	err := a.checkStrict(record)
	if err != nil && a.restoring && count(a.Records.StrictIn(record.Namespace)) <= records.MaxStrictPerNamespace {
		a.warn("it is restored as it was exported, although a new one would be refused: %v", err)
		return nil
	}
	return err
}

func (a *applier) service(team string, entry configfile.Service) error {
	registered, err := a.declare(a.Records.Team(team), "", entry.Namespace, "name", entry.Name)
	if err != nil {
		return err
	}
	if err := a.list(entry.At, registered.Key()); err != nil {
		return err
	}
	var patch api.ServicePatch
	ports := make([]api.StatedPort, len(entry.Ports))
	for i, p := range entry.Ports {
		ports[i] = api.StatedPort{Port: p.Port, Protocol: p.Protocol, TargetPort: p.TargetPort}
	}
	patch.Selector.Set(entry.Selector)
	patch.Ports.Set(ports)
	record, err := parseStated(registered, patch)
	if err != nil {
		return err
	}
	old := a.base.Service(record.Namespace, record.Name)
	// A file from before a service was made strict must not undo that.
	record.Strict = *cmp.Or(entry.Strict, new(old != nil && old.Strict))
	if record.Strict {
		a.strict = append(a.strict, serviceEntry{entry.At, record})
	}
	if record.Strict && entry.Strict == nil {
		a.keptStrict = append(a.keptStrict, record)
	}
	// Pod ports that were settled once are not settled again, against a Service that may have changed.
	if a.restoring || statesSame(old, record) {
		return a.keep(record, &record.AppliedBy)
	}
	if err := a.pinPodPorts(record); err != nil {
		return err
	}
	if err := a.keep(record, &record.AppliedBy); err != nil {
		return err
	}
	if why := a.Service(record.Namespace, record.Name).Problem; why != "" {
		a.warn("%s, so this service selects no pods until that changes or the record states a selector", why)
	}
	if !statesSame(old, record) {
		a.redirected = append(a.redirected, serviceEntry{entry.At, record})
	}
	return nil
}

func statesSame(old, s *records.Service) bool {
	return old != nil && maps.Equal(old.Selector, s.Selector) && slices.Equal(old.Ports, s.Ports)
}

// serviceEntry is a service, and where the file has it.
type serviceEntry struct {
	configfile.At
	service *records.Service
}

// checkRedirects runs after the exceptions, since the file may change those along with their service.
func (a *applier) checkRedirects() error {
	for _, r := range a.redirected {
		if err := a.within(r.At, func() error { return a.checkRedirect(r.service) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) members() error {
	for _, team := range a.file.Teams {
		for _, entry := range team.Members {
			if err := a.within(entry.At, func() error { return a.member(team.Name, entry) }); err != nil {
				return err
			}
		}
	}
	for team := range a.base.Teams("") {
		for _, old := range dropped(a, a.base.MembersOf(team.Name, "")) {
			a.draft.Remove(old)
		}
	}
	return nil
}

func (a *applier) member(team string, entry configfile.Member) error {
	member := &records.Member{ID: newID(), Team: team, Kind: records.MemberKind(entry.Kind), Name: string(entry.Name), Role: records.Role(entry.Role)}
	if old := a.sameSubject(member); old != nil {
		member.ID = old.ID
	}
	if err := a.list(entry.At, member.Key()); err != nil {
		return err
	}
	if err := a.putMember(member); err != nil {
		return err
	}
	member = new(*member)
	return a.keep(member, &member.AppliedBy)
}
