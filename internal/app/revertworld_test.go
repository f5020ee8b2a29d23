package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/configfile"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/modeltest"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// revertWorld runs edits on snapshots and keeps their audit log, as the store does.
type revertWorld struct {
	*modeltest.World
	t     *testing.T
	logs  []postgres.RevisionLog
	actor string
}

type edit = func(*change) error

func newRevertWorld(t *testing.T) *revertWorld {
	return &revertWorld{World: modeltest.New(), t: t, actor: "root"}
}

// try returns 0 if the edit changes nothing.
func (w *revertWorld) try(e edit) (revision int64, err error) {
	w.Now = w.Now.Add(time.Minute)
	scope := query.Scope{View: w.View, Caller: authz.Caller{Principal: auth.Principal{Name: w.actor, Admin: true}}, FactsLoaded: true}
	ch := newChange(scope, w.Records.Draft("next", w.Now))
	if err := e(ch); err != nil {
		return 0, err
	}
	if err := ch.checkExceptionLimits(); err != nil || len(ch.draft.Changes()) == 0 {
		return 0, err
	}
	log := postgres.RevisionLog{Revision: ch.Records.Revision, At: w.Now, Actor: w.actor}
	for _, c := range ch.draft.Changes() {
		logged := postgres.LoggedChange{Change: c, Teams: append(w.Records.TeamsOf(c.Before), ch.Records.TeamsOf(c.After)...)}
		if c.After == nil {
			logged.CreatedAt = records.CreatedAt(c.Before)
		}
		logged.Before, logged.After = w.asLogged(c.Before), w.asLogged(c.After)
		log.Reverts, log.Changes = c.Reverts, append(log.Changes, logged)
		w.noteLater(postgres.LaterChange{Change: logged.Change, Revision: log.Revision, Actor: w.actor})
	}
	w.logs, w.Records = append(w.logs, log), ch.Records
	for team := range w.Records.Teams("") {
		for _, name := range team.Named() {
			if w.Facts.Namespaces.Get("", name) == nil {
				w.AddNamespace(name)
			}
		}
	}
	return log.Revision, nil
}

func (w *revertWorld) noteLater(later postgres.LaterChange) {
	for _, log := range w.logs {
		for i, c := range log.Changes {
			if c.Key == later.Key {
				log.Changes[i].Later = append(log.Changes[i].Later, later)
			}
		}
	}
}

func (w *revertWorld) asLogged(r records.Record) records.Record {
	if r == nil {
		return nil
	}
	text, _ := json.Marshal(r.Document())
	r, err := records.FromDocument(r.Key().Kind, text)
	if err != nil {
		w.t.Fatal(err)
	}
	return r
}

func (w *revertWorld) do(e edit) int64 {
	w.t.Helper()
	revision, err := w.try(e)
	if err != nil || revision == 0 {
		w.t.Fatalf("the edit changed nothing: %v", err)
	}
	return revision
}

// revert also returns what is not restored, and the warnings.
func (w *revertWorld) revert(revision int64) (made int64, notes string, err error) {
	log := w.logs[slices.IndexFunc(w.logs, func(l postgres.RevisionLog) bool { return l.Revision == revision })]
	if err := checkLater(log); err != nil {
		return 0, "", err
	}
	made, err = w.try(func(ch *change) error {
		r := newReverter(ch, log)
		defer func() { notes = strings.Join(append(r.notRestored, r.warnings...), "\n") }()
		return r.run()
	})
	if needed, is := errors.AsType[*stillNeeded](err); is {
		err = needed.refusal(revision, postgres.LaterChange{Revision: records.RevisionOf(needed.by)})
	}
	return made, notes, err
}

func (w *revertWorld) reverts(revision int64, says ...string) int64 {
	w.t.Helper()
	made, notes, err := w.revert(revision)
	if err != nil {
		w.t.Fatal(err)
	}
	for _, words := range says {
		if !strings.Contains(notes, words) {
			w.t.Errorf("%q does not say %q", notes, words)
		}
	}
	return made
}

func (w *revertWorld) refuses(revision int64, format string, args ...any) {
	w.t.Helper()
	if _, _, err := w.revert(revision); err == nil || !strings.Contains(err.Error(), fmt.Sprintf(format, args...)) {
		w.t.Errorf("got %v, want a refusal that says %q", err, fmt.Sprintf(format, args...))
	}
}

// state has every record but what a revert may leave behind: retirements, and entries for matched namespaces.
func (w *revertWorld) state() map[string]string {
	keys := []records.Key{{Kind: records.KindSettings}, {Kind: records.KindGuardrails}}
	for team := range w.Records.Teams("") {
		keys = append(keys, team.Key())
	}
	for _, log := range w.logs {
		for _, c := range log.Changes {
			keys = append(keys, c.Key)
		}
	}
	state := map[string]string{}
	for _, key := range keys {
		r := w.Records.Get(key)
		if r == nil || key.Kind == records.KindRetired {
			continue
		}
		if team, is := r.(*records.Team); is {
			r = withoutPins(team)
		}
		text, _ := json.Marshal(r.Document())
		state[key.String()] = string(text)
	}
	return state
}

func applying(text string) edit {
	return func(ch *change) error {
		file, err := configfile.Read(strings.NewReader("version: 1\n" + text + "\n"))
		if err != nil {
			return err
		}
		return newApplier(ch, file, file.Source != "").run()
	}
}

func putting(r records.Record) edit {
	return func(ch *change) error {
		ch.draft.Restore(r, time.Time{})
		return nil
	}
}

func deleting(kind records.Kind, id string) edit {
	return func(ch *change) error {
		if r := ch.Records.Get(records.Key{Kind: kind, ID: id}); r != nil {
			ch.draft.Remove(r)
		}
		return nil
	}
}

func creatingTeam(in api.NewTeam) edit {
	return func(ch *change) error {
		team, err := ch.newTeam(in, nil)
		if err == nil {
			ch.put(team)
		}
		return err
	}
}

func patchingTeam(name string, in api.TeamPatch) edit {
	return func(ch *change) error {
		team, err := ch.AnyTeam(name)
		if err == nil {
			team, err = ch.patchTeam(team, in, records.Keep, nil)
		}
		if err == nil {
			ch.put(team)
		}
		return err
	}
}

func deletingTeam(name string, leaving records.Disposition) edit {
	return func(ch *change) error {
		team, err := ch.AnyTeam(name)
		if err != nil {
			return err
		}
		return ch.removeTeam(team, leaving)
	}
}

func excepting(source api.Source, target api.Target) edit {
	return func(ch *change) error {
		_, err := ch.createException(api.NewException{Source: source, Target: target, Ports: []api.Port{{Port: 80}}})
		return err
	}
}
