package configfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// This file writes the export to commit, which a pipeline applies again and again.

// TakeOver says which of the file's records its config source becomes the owner of. With "" it is those that it creates.
type TakeOver string

// TakeAll takes records from other config sources too, and TakeUnowned only those that were made by hand.
const (
	TakeAll     TakeOver = "true"
	TakeUnowned TakeOver = "unowned"
)

func (t *TakeOver) fromScalar(word string) error {
	all, err := parseBool(word)
	switch {
	case strings.EqualFold(word, string(TakeUnowned)):
		*t = TakeUnowned
	case err != nil:
		return fmt.Errorf("%s is not allowed: use one of unowned, true, false", problem.Quote(word))
	case all:
		*t = TakeAll
	}
	return nil
}

// Origin says which records a file held when it was exported. An export changes no record, so
// without this an apply could not tell a record that the author removed from one that was made since.
type Origin struct {
	// ID stands for the install and the config source. With any other, the file's times mean nothing.
	ID string `yaml:"id" is:"required"`
	// Newest is when the last of the records was made. It is nil if there were none.
	Newest *time.Time `yaml:"newest_record,omitempty"`
}

func originID(install *records.Install, source string) string {
	sum := sha256.Sum256([]byte(install.ID + "\n" + source))
	return hex.EncodeToString(sum[:8])
}

// ExportedFrom reports whether that install exported the file, for the config source that it has now.
func (f *File) ExportedFrom(install *records.Install) bool {
	return f.Origin != nil && f.Origin.ID == originID(install, f.Source)
}

// Held reports whether a record that no config source owns was in the export.
func (o *Origin) Held(r records.Record) bool {
	since, exported := exportedSince(r)
	return exported && o.Newest != nil && !since.After(*o.Newest)
}

// exportedSince returns a time from which every export has listed the record, and false for one that
// no config source can take over. Taking a record over leaves the time alone where it can, and with it the export's bytes.
func exportedSince(r records.Record) (time.Time, bool) {
	// A request, or a service that states nothing, may have come into the export by its last change.
	lastUnowned := func(m records.Meta) time.Time {
		if records.AppliedBy(r) == "" {
			return m.UpdatedAt
		}
		return m.CreatedAt
	}
	switch r := r.(type) {
	case *records.Team:
		return r.CreatedAt, true
	case *records.Member:
		return r.CreatedAt, true
	case *records.Rule:
		return r.CreatedAt, true
	case *records.Bundle:
		return r.CreatedAt, true
	case *records.Approval:
		return r.CreatedAt, true
	case *records.Channel:
		return r.CreatedAt, true
	case *records.Acknowledgement:
		return r.CreatedAt, !namesAnID(r) || r.AppliedBy != ""
	case *records.Service:
		return lastUnowned(r.Meta), !r.Bare() || r.AppliedBy != ""
	case *records.Exception:
		if r.Signoff != nil {
			return r.Signoff.At, r.State == records.Approved
		}
		return lastUnowned(r.Meta), r.State == records.Approved
	case *records.Install, *records.Settings, *records.Guardrails, *records.Retired, *records.Quarantine:
	}
	return time.Time{}, false
}

const sourceComment = `# Applying this file makes its source the owner of the records in it. With prune, a record that you remove is deleted.
# It leaves out the global switch, and isolation for the teams that are on, so that an apply never undoes a stop.
# Settings at their defaults are left out too. To put one back to its default, state that value.
`

// ExportSource writes the file to commit for a config source: its own records and the hand-made
// ones, without what an incident may switch and without defaults.
func ExportSource(w io.Writer, s *records.Snapshot, source string) error {
	origin, others := &Origin{ID: originID(s.Install(), source)}, sets.New[string]()
	f := selection{s, func(r records.Record) bool {
		if owner := records.AppliedBy(r); owner != "" && owner != source {
			others.Insert(problem.Quote(owner))
			return false
		}
		since, exported := exportedSince(r)
		if exported && (origin.Newest == nil || since.After(*origin.Newest)) {
			origin.Newest = new(since.UTC())
		}
		return exported
	}}.lists()
	f.dropDefaults()

	comment := sourceComment
	if others.Len() > 0 {
		comment += "# The records of other sources are left out: " + problem.Few(sets.List(others)) + ".\n"
	}
	head := struct {
		Version  int32    `yaml:"version"`
		Source   Text     `yaml:"source"`
		TakeOver TakeOver `yaml:"take_over"`
		Origin   *Origin  `yaml:"exported,flow"`
	}{Version, Text(source), TakeUnowned, origin}
	var settings []byte
	if changed := changedSettings(s); len(changed.Content) > 0 {
		settings = marshal(changed)
	}
	return writeExport(w, slices.Concat([]byte(comment), marshal(head), settings), f)
}

// dropDefaults removes the fields that an apply fills in with the same value.
func (f *File) dropDefaults() {
	const on, inherit = Switch(records.IsolationOn), string(records.NodePortsInherit)
	f.Admission.dropDefaults()
	for i := range f.Teams {
		t := &f.Teams[i]
		// A new team that adopts a namespace would start off, in a render or on another cluster.
		if t.Isolation == on && slices.ContainsFunc(t.Namespaces, func(n Namespace) bool { return n.Origin == string(records.Adopted) }) {
			t.InitialIsolation = on
		}
		t.Isolation, t.NodePorts = unless(t.Isolation, on), unless(t.NodePorts, inherit)
		t.Egress = unless(t.Egress, string(records.EgressOpen))
		if t.DisplayName != nil && *t.DisplayName == "" {
			t.DisplayName = nil
		}
		if len(t.Patterns) == 0 {
			t.Patterns = nil
		}
		t.AdmitPlatform, t.AdmitOwnTeam = nilIf(t.AdmitPlatform, true), nilIf(t.AdmitOwnTeam, true)
		if len(t.Labels) == 0 {
			t.Labels = nil
		}
		for j, s := range t.Services {
			t.Services[j].Strict = nilIf(s.Strict, false)
		}
		t.dropDefaults()
	}
	for i := range f.Retired {
		r := &f.Retired[i]
		r.Isolation, r.NodePorts = unless(r.Isolation, on), unless(r.NodePorts, inherit)
		r.Egress, r.AdmitPlatform = unless(r.Egress, string(records.EgressOpen)), nilIf(r.AdmitPlatform, true)
	}
}

func (a Admission) dropDefaults() {
	for i, r := range a.Rules {
		a.Rules[i].Mode = unless(r.Mode, Mode(records.Deny))
	}
	for i, b := range a.Bundles {
		if !*b.AlwaysInject {
			a.Bundles[i].AlwaysInject = nil
		}
	}
}

func nilIf(value *bool, usual bool) *bool {
	if value != nil && *value == usual {
		return nil
	}
	return value
}

func unless[T ~string](value, usual T) T {
	if value == usual {
		return ""
	}
	return value
}
