package property

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// This file holds the moves that change exceptions and the records of services.

// splitPort reads "80" or "80/UDP".
func splitPort(port string) (number int32, protocol string) {
	text, protocol, _ := strings.Cut(port, "/")
	n, _ := strconv.Atoi(text)
	return int32(n), cmp.Or(protocol, "TCP")
}

func portObject(port string) object {
	number, protocol := splitPort(port)
	return object{"port": number, "protocol": protocol}
}

func portObjects(ports []string) []object {
	all := []object{}
	for _, port := range ports {
		all = append(all, portObject(port))
	}
	return all
}

// pickService returns a service that selects pods, of a team that passes.
func (tr *trial) pickService(pass func(team string) bool) (serviceName, bool) {
	return pickWhere(tr, append(sorted(tr.services), sorted(tr.records)...), func(name serviceName) bool {
		team := tr.teamOf(name.namespace)
		return team != "" && pass(team) && tr.resolve(name).app != "" && len(tr.resolve(name).ports) > 0
	})
}

func (tr *trial) serviceObject(name serviceName) object {
	return object{"team": tr.teamOf(name.namespace), "namespace": name.namespace, "service": name.name}
}

func (tr *trial) pickPorts(e exception) []string {
	if e.outside != "" && pick(tr, []bool{true, false}) {
		return nil
	}
	if e.to.name == "" {
		return []string{pick(tr, probedPorts)}
	}
	if declared := sorted(tr.resolve(e.to).ports); len(declared) > 0 && pick(tr, []bool{true, false}) {
		return []string{pick(tr, declared)}
	}
	return nil
}

// pickSource fills in an exception's source, which may not be in the target's team.
func (tr *trial) pickSource(e *exception) (source object, found bool) {
	other := func(team string) bool { return team != e.toTeam || e.toTeams != "" }
	e.kind = pick(tr, []string{"team", "team", "teams", "teams", "service", "service", "service", "namespace", "namespace", "cidr", "nodes", "any"})
	switch e.kind {
	case "teams":
		e.fromTeams = pick(tr, teamSelectors)
		return object{"teams": e.fromTeams}, true
	case "team":
		e.fromTeam, found = pickWhere(tr, sorted(tr.teams), other)
		return object{"team": e.fromTeam}, found
	case "service":
		e.from, found = tr.pickService(other)
		return tr.serviceObject(e.from), found
	case "namespace":
		// A preview outside any team is left out: whether its exceptions die with it depends on who claims it later.
		e.from.namespace, found = pickWhere(tr, sorted(tr.namespaces), func(name string) bool {
			return other(tr.teamOf(name)) && (patternOf(name) == "" || tr.teamOf(name) != "")
		})
		return object{"namespace": e.from.namespace}, found
	case "cidr":
		e.addressPrefix = strings.TrimSuffix(pick(tr, hostAddress), "1")
		return object{"cidr": e.addressPrefix + "0/24"}, true
	}
	return object{}, true
}

func (tr *trial) duplicates(e exception) bool {
	return slices.ContainsFunc(tr.exceptions, func(o exception) bool {
		return o.id != e.id && o.kind == e.kind && o.fromTeam == e.fromTeam && o.from == e.from && o.addressPrefix == e.addressPrefix &&
			o.fromTeams == e.fromTeams && o.toTeams == e.toTeams &&
			o.toTeam == e.toTeam && o.to == e.to && o.outside == e.outside && o.outsideName == e.outsideName && slices.Equal(o.ports, e.ports)
	})
}

func (tr *trial) createException() bool {
	var e exception
	var target object
	if name, found := tr.pickService(anything); found && pick(tr, []bool{true, true, false}) {
		e.toTeam = tr.teamOf(name.namespace)
		e.to = name
		target = tr.serviceObject(name)
	} else if pick(tr, []bool{true, false}) {
		e.toTeams = pick(tr, teamSelectors)
		target = object{"teams": e.toTeams}
	} else {
		e.toTeam, found = pickWhere(tr, sorted(tr.teams), anything)
		if !found {
			return false
		}
		target = object{"team": e.toTeam}
	}
	source, found := tr.pickSource(&e)
	if found {
		tr.post(e, source, target)
	}
	return found
}

func (tr *trial) createOutsideException() bool {
	e := exception{outside: pick(tr, []string{"cidr", "internet", "namespace"})}
	target, found := object{"kind": e.outside}, true
	switch e.outside {
	case "cidr":
		e.outsideName = strings.TrimSuffix(pick(tr, hostAddress), "1")
		target["cidr"] = e.outsideName + "0/24"
	case "namespace":
		e.outsideName, found = pickWhere(tr, listable, tr.unowned)
		target["namespace"] = e.outsideName
	}
	source, picked := tr.pickSource(&e)
	if !found || !picked || e.fromTeam+e.fromTeams == "" && tr.teamOf(e.from.namespace) == "" {
		return false
	}
	tr.post(e, source, target)
	return true
}

func (tr *trial) post(e exception, source, target object) {
	source["kind"] = e.kind
	e.ports = tr.pickPorts(e)
	reply := tr.send("POST", "/network/exceptions", object{"source": source, "target": target, "ports": portObjects(e.ports)})
	if tr.duplicates(e) {
		reply.Want(409)
		return
	}
	e.id = harness.As[api.Exception](reply.Want(201)).ID
	tr.exceptions = append(tr.exceptions, e)
	for _, name := range []serviceName{e.from, e.to} {
		if _, registered := tr.records[name]; !registered && name.name != "" {
			tr.records[name] = service{}
		}
	}
}

func (tr *trial) changePorts() bool {
	e, found := pickWhere(tr, tr.exceptions, func(e exception) bool { return e.to.name == "" || len(tr.resolve(e.to).ports) > 0 })
	if !found {
		return false
	}
	e.ports = tr.pickPorts(e)
	if tr.duplicates(e) {
		return false
	}
	tr.dropExceptions(func(o exception) bool { return o.id == e.id })
	tr.exceptions = append(tr.exceptions, e)
	tr.send("PATCH", "/network/exceptions/"+e.id, object{"ports": portObjects(e.ports)}).Want(200)
	return true
}

func (tr *trial) deleteException() bool {
	e, found := pickWhere(tr, tr.exceptions, anything)
	if found {
		tr.dropExceptions(func(o exception) bool { return o.id == e.id })
		tr.remove("/network/exceptions/" + e.id)
	}
	return found
}

func (tr *trial) recordPath(name serviceName) string {
	return "/teams/" + tr.teamOf(name.namespace) + "/services/" + name.name + "?namespace=" + name.namespace
}

func (tr *trial) stateService() bool {
	name, found := tr.pickServiceName(func(namespace string) bool { return tr.teamOf(namespace) != "" })
	if !found {
		return false
	}
	stated := service{app: pick(tr, []string{"", "a", "b"})}
	body := object{"selector": nil, "ports": nil}
	if stated.app != "" {
		body["selector"] = object{"app": stated.app}
	}
	if dialled := pick(tr, append([]string{""}, dialledPorts...)); dialled != "" {
		port := portObject(dialled)
		stated.ports = map[string]string{dialled: ""}
		if pick(tr, []bool{true, false}) {
			stated.ports[dialled] = tr.pickPodPort(dialled)
			port["target_port"], _ = splitPort(stated.ports[dialled])
		}
		body["ports"] = []object{port}
	}
	if _, registered := tr.records[name]; registered {
		tr.send("PATCH", tr.recordPath(name), body).Want(200)
	} else {
		maps.DeleteFunc(body, func(_ string, value any) bool { return value == nil })
		body["name"], body["namespace"] = name.name, name.namespace
		tr.send("POST", "/teams/"+tr.teamOf(name.namespace)+"/services", body).Want(201)
	}
	tr.state(name, stated)
	return true
}

func (tr *trial) deleteRecord() bool {
	name, found := pickWhere(tr, sorted(tr.records), anything)
	if found {
		delete(tr.records, name)
		tr.dropExceptions(func(e exception) bool { return e.from == name || e.to == name })
		tr.remove(tr.recordPath(name))
	}
	return found
}
