package notify

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file groups refused connections into few messages. It is pure, and its types are stored as JSON.

const (
	// A group's message waits refusalGather for more of the same burst, and its next one for refusalQuiet.
	refusalGather = 5 * time.Second
	refusalQuiet  = 5 * time.Minute
	// refusalMemory is how long two ends are no news after their message, whatever the port. So a scan makes one.
	refusalMemory = time.Hour

	maxListedRefusals = 10
	maxListedPorts    = 10
	// maxRemembered bounds a group. Past it, a scan of ever more ends makes a message every refusalQuiet.
	maxRemembered = 250
)

// refusal is the refused calls from one end to another, as a webhook gets them.
type refusal struct {
	Source     api.End       `json:"source"`
	Target     api.End       `json:"target"`
	Ports      []refusedPort `json:"ports"`
	MorePorts  bool          `json:"more_ports"`
	LastSeenAt time.Time     `json:"last_seen_at"`
}

type refusedPort struct {
	Port     int32  `json:"port"`
	Protocol string `json:"protocol"`
}

// refusalGroup is what one channel is told about one team.
type refusalGroup struct {
	ChannelID string `json:"channel_id"`
	// Audience is the team that the channel is limited to, or "". Team is "" for callers that are in no team.
	Audience string    `json:"audience"`
	Team     string    `json:"team"`
	Waiting  []refusal `json:"waiting"`
	More     bool      `json:"more"`
	// DueAt is when what waits is sent. While nothing waits, it is the end of the quiet time.
	DueAt time.Time `json:"due_at"`
	// Known has when each pair of ends was first seen, by a hash.
	Known map[string]time.Time `json:"known"`
}

type refusalGroups map[string]*refusalGroup

// add takes a refusal that a channel may see. For the whole cluster the caller's team decides the group, so that a scan of all teams is one.
func (groups refusalGroups) add(c *records.Channel, f api.Connection, seenAt, now time.Time) {
	if seenAt.Before(c.CreatedAt) {
		return
	}
	id, team := postgres.ChannelID(c), cmp.Or(c.Team, f.Source.Team)
	key := id + "/" + team
	if groups[key] == nil {
		groups[key] = &refusalGroup{ChannelID: id, Audience: c.Team, Team: team, Known: map[string]time.Time{}}
	}
	g, port := groups[key], refusedPort{f.Port, f.Protocol}
	if i := slices.IndexFunc(g.Waiting, func(r refusal) bool { return r.Source == f.Source && r.Target == f.Target }); i >= 0 {
		g.Waiting[i].note(port, seenAt)
		return
	}
	ends := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q", f.Source, f.Target)))
	if _, known := g.Known[ends]; known {
		return
	}
	if len(g.Known) < maxRemembered {
		g.Known[ends] = now
	}
	if gathered := now.Add(refusalGather); len(g.Waiting) == 0 && gathered.After(g.DueAt) {
		g.DueAt = gathered
	}
	if len(g.Waiting) == maxListedRefusals {
		g.More = true
		return
	}
	g.Waiting = append(g.Waiting, refusal{Source: f.Source, Target: f.Target, Ports: []refusedPort{port}, LastSeenAt: seenAt})
}

// keepFor drops the groups of other channels, and those that were gathered for another audience.
func (groups refusalGroups) keepFor(channels map[string]*records.Channel) {
	maps.DeleteFunc(groups, func(_ string, g *refusalGroup) bool {
		c := channels[g.ChannelID]
		return c == nil || c.Team != g.Audience
	})
}

func (r *refusal) note(port refusedPort, seenAt time.Time) {
	if seenAt.After(r.LastSeenAt) {
		r.LastSeenAt = seenAt
	}
	switch {
	case slices.Contains(r.Ports, port):
	case len(r.Ports) == maxListedPorts:
		r.MorePorts = true
	default:
		r.Ports = append(r.Ports, port)
	}
}

// takeDue returns the groups whose message is due, and starts their quiet time. It also forgets what is old.
func (groups refusalGroups) takeDue(now time.Time) (due []refusalGroup) {
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		g := groups[key]
		maps.DeleteFunc(g.Known, func(_ string, at time.Time) bool { return now.Sub(at) >= refusalMemory })
		switch {
		case now.Before(g.DueAt):
		case len(g.Waiting) > 0:
			due = append(due, *g)
			g.Waiting, g.More, g.DueAt = nil, false, now.Add(refusalQuiet)
		case len(g.Known) == 0:
			delete(groups, key)
		}
	}
	return due
}

func (g refusalGroup) summary() string {
	var calls []string
	for _, r := range g.Waiting {
		calls = append(calls, r.inWords())
	}
	if g.More {
		calls = append(calls, "and more")
	}
	whose := "of team " + g.Team
	switch {
	case g.Team == "":
		whose = "from outside the teams"
	case g.Audience == "":
		whose = "from team " + g.Team
	}
	return fmt.Sprintf("Connections %s were refused: %s. `bulkhead connections` says why, and how to ask for those that are wanted.", whose, strings.Join(calls, "; "))
}

func (r refusal) inWords() string {
	var ports []string
	for _, p := range r.Ports {
		ports = append(ports, fmt.Sprint(p.Port, "/", p.Protocol))
	}
	text := fmt.Sprintf("%s to %s on %s", endInWords(r.Source), endInWords(r.Target), strings.Join(ports, ", "))
	if r.MorePorts {
		text += " and other ports"
	}
	return text
}

func endInWords(e api.End) string {
	switch {
	case e.Namespace != "" && e.Name != "":
		return e.Namespace + "/" + e.Name
	case e.Namespace != "":
		return "a pod in " + e.Namespace
	case e.Kind == api.EndKindNode:
		return cmp.Or(e.Name, "a node")
	}
	return cmp.Or(e.Name, e.Address, "an unknown address")
}
