package app

import (
	"maps"
	"slices"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/wire"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
)

// registerEnds registers the services for which a new exception brings a selector.
func (ch *change) registerEnds(in api.NewException) error {
	if in.TargetSelector != nil {
		if err := ch.Caller.NeedFor("target_selector", authz.MakeAnyException, authz.NoTeam); err != nil {
			return err
		}
	}
	if in.SourceSelector != nil {
		if in.Source.Kind != api.SourceKind(records.FromService) {
			return problem.Field("source_selector", "only a source of kind service has a selector: remove it, or name a service")
		}
		wanted := records.Service{Team: in.Source.Team, Namespace: in.Source.Namespace, Name: in.Source.Service, Selector: in.SourceSelector}
		if err := ch.registerEnd("source", wanted); err != nil {
			return err
		}
	}
	if in.TargetSelector == nil {
		return nil
	}
	if outsideKind(in.Target) != records.ToTeams {
		return problem.Field("target_selector", "a target outside the teams has no selector: remove it")
	}
	if in.Target.Service == "" {
		return problem.Field("target_selector", "a target without a service is the whole team: name a service, or remove the selector")
	}
	if len(in.Ports) == 0 {
		return problem.In(problem.CodeRequired, "ports", "a target with a selector needs explicit pod ports: list them")
	}
	ports, err := records.ParsePorts("ports", wire.RecordPorts(in.Ports))
	if err != nil {
		return err
	}
	wanted := records.Service{Team: in.Target.Team, Namespace: in.Target.Namespace, Name: in.Target.Service, Selector: in.TargetSelector}
	for _, port := range ports {
		if !port.Single() {
			return problem.Field("ports", "{value} cannot be a port of the service that the selector registers: list single numbers", port)
		}
		wanted.Ports = append(wanted.Ports, records.ServicePort{Port: port})
	}
	return ch.registerEnd("target", wanted)
}

// registerEnd never changes a service that exists. It accepts one only if it means the same pods and ports.
func (ch *change) registerEnd(end string, wanted records.Service) error {
	field := end + "_selector"
	team, err := ch.endTeam(end, wanted.Team)
	if err != nil {
		return err
	}
	if err := ch.Caller.NeedFor(field, authz.EditService, team.Name); err != nil {
		return err
	}
	wanted.Selector, err = records.ParseSelector(field, wanted.Selector)
	if err != nil {
		return err
	}
	wanted.Ports, err = records.ParseServicePorts("ports", wanted.Ports)
	if err != nil {
		return err
	}
	ref, err := ch.locate(team, end+".", wanted.Namespace, "service", wanted.Name)
	if err != nil {
		return err
	}
	ch.pin(ref.Namespace)
	if existing := ch.Service(ref.Namespace, ref.Name); existing.Record != nil || existing.Live != nil {
		if !means(existing, wanted) {
			return problem.In(problem.CodeDuplicate, field, "service {namespace}/{name} exists with another selector or other ports: choose another name, "+
				"or leave the selector out to use it as it is", ref.Namespace, ref.Name).With("kind", "service")
		}
		return nil
	}
	blank, err := ch.register(team, ref)
	if err != nil {
		return err
	}
	record := new(*blank)
	record.Selector = wanted.Selector
	record.Ports = wanted.Ports
	return ch.putService(record)
}

func means(existing view.Service, wanted records.Service) bool {
	return maps.Equal(existing.Selector, wanted.Selector) && !slices.ContainsFunc(wanted.Ports, func(p records.ServicePort) bool {
		port, _ := existing.Port(p.Port)
		return !slices.Equal(port.PodPorts, []int32{p.Port.Port})
	})
}
