package app

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file names records for people.

func ownedBy(source string) string {
	if source == "" {
		return "made by hand"
	}
	return "applied by source " + problem.Quote(source)
}

func kindAndName(r records.Record) string { return string(r.Key().Kind) + " " + nameOf(r) }

// nameOf names a record without its id, which a file does not know.
func nameOf(r records.Record) string {
	switch r := r.(type) {
	case *records.Settings:
		return "network"
	case *records.Guardrails:
		return "admission"
	case *records.Rule:
		return path.Join(r.Team, r.Name)
	case *records.Bundle:
		return path.Join(r.Team, r.Name)
	case *records.Approval:
		return r.Image + " for " + cmp.Or(r.Team, "all teams")
	case *records.Acknowledgement:
		return r.InWords()
	case *records.Member:
		return fmt.Sprintf("%s/%s/%s", r.Team, r.Kind, r.Name)
	case *records.Exception:
		s, t := r.Source, r.Target
		source, target := strings.TrimSpace(string(s.Kind)+" "+cmp.Or(s.Team, s.Namespace, s.CIDR, s.Teams)), "team "+t.Team
		if s.Service != "" {
			source = s.Namespace + "/" + s.Service
		} else if s.Pods != "" {
			source += "/" + s.Pods
		}
		switch {
		case t.Outside():
			target = strings.TrimSpace(string(t.Kind) + " " + t.Value())
		case t.Service != "":
			target = t.Namespace + "/" + t.Service
		case t.ManyTeams():
			target = "teams " + t.Teams
		}
		if len(r.Ports) == 0 {
			return source + " -> " + target
		}
		return fmt.Sprintf("%s -> %s %v", source, target, r.Ports)
	case *records.Quarantine:
		return r.Subject().InWords()
	case *records.Install, *records.Team, *records.Retired, *records.Service, *records.Channel: // The key is the name.
	}
	return r.Key().ID
}
