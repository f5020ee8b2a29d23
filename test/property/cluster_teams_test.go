package property

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

// This file holds the moves that change teams and settings.

var dispositions = []string{"keep", "keep", "release", "delete"}

type object = map[string]any

// send makes a request that waits until it is applied.
func (tr *trial) send(method, path string, body object) harness.Reply {
	text, err := json.Marshal(body)
	require.NoError(tr.t, err)
	tr.t.Logf("%s %s %s", method, path, text)
	switch method {
	case "POST":
		return tr.b.Post(path, string(text))
	case "PATCH":
		return tr.b.Patch(path, string(text))
	}
	return tr.b.Delete(path)
}

func (tr *trial) remove(path string) {
	reply := tr.send("DELETE", path, nil)
	require.Contains(tr.t, []int{200, 204}, reply.Status, reply.Body)
}

func (tr *trial) unowned(name string) bool { return tr.owners[name] == "" }

func (tr *trial) lists(team string) object {
	namespaces, patterns := tr.listed(team)
	return object{"namespaces": namespaces, "namespace_patterns": patterns, "adopt": true}
}

func (tr *trial) createTeam() bool {
	name, free := pickWhere(tr, teamNames, func(name string) bool { return tr.teams[name] == nil })
	namespace, found := pickWhere(tr, listable, tr.unowned)
	if !free || !found {
		return false
	}
	tr.teams[name] = &team{isolation: "on", nodePorts: "inherit"}
	wasOpen := tr.namespaces[namespace] && (tr.retired[namespace] == nil || tr.retired[namespace].isolation == "off")
	tr.join(name, namespace)
	body := tr.lists(name)
	body["name"] = name
	if pick(tr, []bool{true, false}) {
		tr.teams[name].egress, body["egress"] = "restricted", "restricted"
	}
	if pick(tr, []bool{true, true, false}) {
		body["isolation"] = "on"
	} else if wasOpen {
		tr.teams[name].isolation = "off"
	}
	tr.send("POST", "/teams", body).Want(201)
	return true
}

func (tr *trial) addToTeam() bool {
	name, exists := pickWhere(tr, sorted(tr.teams), anything)
	added, found := pickWhere(tr, slices.Concat(listable, patterns, patterns), tr.unowned)
	if !exists || !found {
		return false
	}
	if slices.Contains(patterns, added) {
		tr.claim(name, added)
	} else {
		tr.join(name, added)
	}
	tr.send("PATCH", "/teams/"+name, tr.lists(name)).Want(200)
	return true
}

func (tr *trial) removeFromTeam() bool {
	removed, found := pickWhere(tr, sorted(tr.owners), anything)
	if !found {
		return false
	}
	name := tr.owners[removed]
	disposition := pick(tr, dispositions)
	toDelete := tr.leave(removed, disposition)
	tr.send("PATCH", "/teams/"+name+"?namespaces="+disposition, tr.lists(name)).Want(200)
	tr.finishDeleting(toDelete)
	return true
}

func (tr *trial) deleteTeam() bool {
	name, found := pickWhere(tr, sorted(tr.teams), anything)
	if !found {
		return false
	}
	disposition := pick(tr, dispositions)
	var toDelete []string
	namespaces, patterns := tr.listed(name)
	for _, listed := range append(namespaces, patterns...) {
		toDelete = append(toDelete, tr.leave(listed, disposition)...)
	}
	delete(tr.teams, name)
	tr.dropExceptions(func(e exception) bool { return e.fromTeam == name || e.toTeam == name })
	tr.remove("/teams/" + name + "?namespaces=" + disposition)
	tr.finishDeleting(toDelete)
	return true
}

func (tr *trial) endRetirement() bool {
	namespace, found := pickWhere(tr, sorted(tr.retired), anything)
	if !found {
		return false
	}
	disposition := "release"
	if tr.created[namespace] {
		disposition = pick(tr, []string{"release", "delete"})
	}
	tr.send("PATCH", "/namespaces/"+namespace, object{"disposition": disposition}).Want(200)
	tr.finishDeleting(tr.dispose(namespace, disposition))
	return true
}

// finishDeleting does the controller manager's part for namespaces that Bulkhead has deleted.
func (tr *trial) finishDeleting(namespaces []string) {
	for _, namespace := range namespaces {
		require.NotNil(tr.t, tr.b.Namespace(namespace).DeletionTimestamp, namespace)
		tr.b.DeleteNamespace(namespace)
		tr.namespaceDeleted(namespace)
		tr.b.Sweep()
	}
}

func (tr *trial) switchTeam() bool {
	name, found := pickWhere(tr, sorted(tr.teams), anything)
	if !found {
		return false
	}
	next := tr.teams[name]
	next.isolation = pick(tr, []string{"on", "on", "on", "off"})
	next.nodePorts, next.egress = pick(tr, []string{"inherit", "open", "closed"}), pick(tr, []string{"restricted", "restricted", "open"})
	tr.send("PATCH", "/teams/"+name, object{"isolation": next.isolation, "node_ports": next.nodePorts, "egress": next.egress}).Want(200)
	return true
}

func (tr *trial) labelTeam() bool {
	name, found := pickWhere(tr, sorted(tr.teams), anything)
	if found {
		tr.relabel(name)
	}
	return found
}

func (tr *trial) relabel(name string) (revision int64) {
	next := tr.teams[name]
	next.tier = pick(tr, []string{"web", "db"})
	next.blocksPlatform, next.blocksOwnTeam = pick(tr, []bool{true, false}), pick(tr, []bool{true, false})
	body := object{"labels": object{"tier": next.tier}, "admit_platform": !next.blocksPlatform, "admit_own_team": !next.blocksOwnTeam}
	return harness.As[api.Team](tr.send("PATCH", "/teams/"+name, body).Want(200)).Revision
}

func (tr *trial) changeAndRevert() bool {
	name, found := pickWhere(tr, sorted(tr.teams), anything)
	if !found {
		return false
	}
	before := *tr.teams[name]
	if revision := tr.relabel(name); *tr.teams[name] != before {
		tr.verify(false)
		tr.send("POST", fmt.Sprintf("/revisions/%d/revert", revision), nil).Want(200)
		*tr.teams[name] = before
	}
	return true
}

// quarantineTeam lifts it again at once: meanwhile, the moves that take namespaces from the team are refused.
func (tr *trial) quarantineTeam() bool {
	name, found := pickWhere(tr, sorted(tr.teams), anything)
	if !found {
		return false
	}
	q := harness.As[api.Quarantine](tr.send("POST", "/network/quarantines", object{"team": name, "reason": "a drill"}).Want(201))
	tr.teams[name].quarantined = true
	tr.verify(false)
	tr.switchTeam()
	tr.verify(false)
	tr.remove("/network/quarantines/" + q.ID)
	tr.teams[name].quarantined = false
	return true
}

func (tr *trial) changeSettings() bool {
	tr.nodePortsOpen = pick(tr, []bool{true, false})
	tr.platform = nil
	if pick(tr, []bool{true, false}) {
		tr.platform = []string{}
		if name, found := pickWhere(tr, listable, func(name string) bool { return tr.unowned(name) && tr.retired[name] == nil }); found {
			tr.platform = []string{name}
		}
	}
	tr.blocked = pick(tr, append([]string{""}, hostAddress...))
	body := object{"node_ports": "closed", "platform_namespaces": tr.platform, "blocked_ranges": strings.Fields(tr.blocked)}
	if tr.nodePortsOpen {
		body["node_ports"] = "open"
	}
	// It is switched on again at once: while it is off, no other move shows anything.
	if pick(tr, []bool{false, true}) {
		tr.enabled = false
		tr.send("PATCH", "/network/settings", object{"isolation_enabled": false}).Want(200)
		tr.verify(false)
		tr.enabled = true
		body["isolation_enabled"] = true
	}
	tr.send("PATCH", "/network/settings", body).Want(200)
	return true
}
