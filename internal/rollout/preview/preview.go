// Package preview evaluates stored traffic against the policies that isolation or a restriction would add,
// and finds the exceptions that keep it allowed. It is pure: the caller passes in flows and pods.
package preview

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/check"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/otherpolicy"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/reach"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/model/view"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/resolve"
)

// Row is a flow that Bulkhead's policies would not allow, or that is in doubt. Either Suggestion or Unresolvable is set.
type Row struct {
	traffic.Flow
	// Suggestion is one of the exceptions that it needs, which is nearly always just one.
	Suggestion   *check.Suggestion
	Unresolvable string
	// Policy names, for a carried flow, the policy that allows it, as namespace/name.
	Policy string

	hint  check.Hint
	needs []need
}

// need is one connection of a flow, and the narrowest exception for it alone.
type need struct {
	reach.Connection
	exception *check.Suggestion
}

// Result is a finished preview.
type Result struct {
	// Connections counts the flows into the teams, or out of the team, and Dropped those that were only seen to be dropped.
	Connections, Dropped int
	// Outbound counts those whose target is not pods.
	Outbound int
	// Strays counts the flows that are not listed, name a namespace that does not exist, and may be meant for the team.
	Strays int
	// Blocked includes the flows in doubt. Carried would pass only through a policy that is not Bulkhead's.
	Blocked, Carried []*Row
	// MoreBlocked and MoreCarried count the flows past the limit, which have no suggestion.
	MoreBlocked, MoreCarried int
	NewlyAllowed             []traffic.Flow
	Suggestions              []*check.Suggestion
	Widened, Open            []OwnPolicy
	// Accepted is the previewed view, with the suggestions in it if there are strict namespaces.
	Accepted view.View
	Strict   []string
	// Unseen describes the calls that a strict team or service would lose, and of which nothing is known, such as "from the platform".
	Unseen []string
	// Captured says that a flow log has traffic into the team, and UnknownScraper that it is not known who scrapes its pods.
	Captured, UnknownScraper bool
}

// Options say what to preview, and for whom.
type Options struct {
	// Team is empty for all teams.
	Team string
	// Egress restricts the team, which must exist, and takes the flows out of it.
	Egress bool
	// Switches need a team that exists.
	Switches Switches
	// Sees reports whether the reader may know what is in a namespace. Nil sees all.
	Sees func(namespace string) bool
	// Pods returns one pod of each workload.
	Pods func(namespace string) ([]*facts.Pod, error)
	// Limit replaces MaxRows, unless it is 0.
	Limit int
}

// Preview takes flows one by one, and keeps only those that isolation would change.
type Preview struct {
	Options
	// live is the cluster as it is, and isolated the cluster with every team isolated, or with the team restricted.
	live, isolated *check.World
	resolver       *resolve.Resolver
	suggester      *check.Suggester
	// dropped holds when each dropped connection was last seen, by the digest of its forwarded form.
	dropped map[[sha256.Size]byte]drop
	// refusals has the first of those in full, to match the reports that differ between the two nodes.
	refusals                  *resolve.Refusals
	blocked, carried, allowed first[*Row]
	seen                      seen
	result                    Result
}

type drop struct {
	at time.Time
	// counted says that it is part of Result.Dropped.
	counted bool
}

// New starts a preview.
func New(v view.View, o Options) *Preview {
	o.Limit = cmp.Or(o.Limit, MaxRows)
	draft := o.Switches.applyTo(v, o.Team)
	p := &Preview{Options: o, live: check.Live(v), isolated: check.Isolated(draft), resolver: resolve.New(v, o.Pods), dropped: map[[sha256.Size]byte]drop{}}
	p.refusals = resolve.NewRefusals(v)
	p.seen.services = map[records.Key]bool{}
	if o.Egress {
		p.isolated = check.Planned(restricting(draft, o.Team))
	}
	p.suggester = p.isolated.Suggester(o.Pods)
	return p
}

func (p *Preview) hides(namespace string) bool {
	return p.Sees != nil && namespace != "" && !p.Sees(namespace)
}

// subject returns the end of a flow whose policies are previewed.
func (p *Preview) subject(f traffic.Flow) traffic.End {
	if p.Egress {
		return f.Source
	}
	return f.Target
}

// side evaluates a connection at the end that is previewed.
func (p *Preview) side(f traffic.Flow, c reach.Connection) reach.Side {
	if p.Egress {
		return p.settleDomain(f, c, p.isolated.Egress(c))
	}
	if c.Target.Kind != reach.Pod {
		return reach.Side{}
	}
	return p.isolated.Ingress(c)
}

// Add takes one flow. It matters to isolation only by its target, and to a restriction only by its source.
func (p *Preview) Add(f traffic.Flow) error {
	if p.hides(f.Source.Namespace) && f.Evidence != "" {
		f.Evidence = "the caller's configuration"
	}
	return p.add(f)
}

func (p *Preview) add(f traffic.Flow) error {
	subject := p.subject(f)
	place := p.isolated.Place(subject.Namespace)
	missing := place.Live == nil && place.Team == nil
	switch {
	case subject.Kind != traffic.Pods:
		return nil
	case !missing && (!p.isolated.Isolated(place) || p.Team != "" && p.isolated.TeamOf(place.Name) != p.Team):
		return nil
	case f.Denied && p.hides(f.Source.Namespace):
		return nil // The caller's own policies may have dropped it.
	}
	r, err := p.resolver.Flow(f)
	if err != nil {
		return err
	}
	if missing && !p.listsStray(f, r) {
		return nil
	}
	p.result.Connections++
	p.noteSeen(f, r)
	if f.Target.Kind != traffic.Pods {
		p.result.Outbound++
	}
	if r.Doubt == "" && !p.inForce(place) && slices.ContainsFunc(r.Connections, p.newlyAllowed) {
		p.allowed.add(&Row{Flow: f}, p.Limit, compareRows)
	}
	row := p.evaluate(f, r)
	switch {
	case row == nil:
	case f.Denied:
		if len(p.dropped) < p.Limit {
			p.refusals.Add(traffic.LiveFlow{Flow: f})
		}
		f.Denied = false
		_, id := f.Encode()
		p.dropped[id] = drop{f.LastSeen, row.Policy == ""}
		if row.Policy == "" {
			p.result.Dropped++
		}
	case row.Policy != "":
		p.carried.add(row, p.Limit, compareRows)
	default:
		p.blocked.add(row, p.Limit, compareRows)
	}
	return nil
}

// listsStray reports whether to list a flow whose previewed end is in a namespace that does not exist.
func (p *Preview) listsStray(f traffic.Flow, r resolve.Resolved) bool {
	if p.Team == "" {
		return true
	}
	subject := p.subject(f)
	near := r.Near
	if p.Egress {
		near = r.NearSource
	}
	meant := p.isolated.TeamOf(near)
	if owner := p.isolated.Records.Owner(subject.Namespace); owner != nil {
		meant = owner.Name
	}
	hidden := p.hides(subject.Namespace) // It may have been another team's.
	if meant == p.Team && !hidden {
		return true
	}
	if !f.Denied && (meant == p.Team || near == "" && meant == "" && !hidden) {
		p.result.Strays++
	}
	return false
}

// evaluate returns nil for a flow that passes without the help of anyone else's policy.
func (p *Preview) evaluate(f traffic.Flow, r resolve.Resolved) *Row {
	if r.Doubt != "" {
		return &Row{Flow: f, Unresolvable: r.DoubtFor(f, p.Sees)}
	}
	var needs []need
	var carrier string
	var doubt reach.Doubt
	blocked := false
	for _, c := range r.Connections {
		side := p.side(f, c)
		allowing := side.AllowedBy()
		switch {
		case !side.Allowed():
			blocked = true
		case !side.Certain() && side.Caveats&^reach.OfPlugin == 0 && len(allowing) > 0 && !slices.ContainsFunc(allowing, p.isolated.IsOurs):
			blocked = true // Someone else's rule may not hold on this plugin, and an exception would.
		case !side.Certain() && c.Target.Domain != "" && side.Caveats&^(reach.PrivateDomain|reach.DomainAddress) == 0 && p.isolated.Domains().Works():
			blocked = true // It depends on the address, and an exception to the name would not.
		case !side.Certain():
			doubt = doubt.With(side.Doubt)
			continue
		case len(allowing) == 0, slices.ContainsFunc(allowing, p.isolated.IsOurs), side.Overruled:
			continue // What the admin tier accepts, no exception makes safer.
		default:
			carrier = cmp.Or(carrier, p.nameOf(allowing[0]))
		}
		needs = append(needs, need{Connection: c})
	}
	switch {
	case blocked:
		carrier = ""
	case !doubt.Certain():
		return &Row{Flow: f, Unresolvable: "it would probably pass, but that is not certain: " + strings.Join(p.isolated.WhyUncertain(doubt, p.Sees), "; ")}
	case needs == nil:
		return nil
	}
	return &Row{Flow: f, Policy: carrier, hint: r.Hint, needs: needs}
}

// nameOf names a policy that applies to one of the previewed namespaces.
func (p *Preview) nameOf(policy reach.Ref) string {
	if policy.Namespace == "" && p.Sees != nil {
		return "a cluster-wide policy"
	}
	return strings.TrimPrefix(policy.String(), "policy ")
}

// foreign returns the policies for a namespace that are not Bulkhead's.
func (p *Preview) foreign(place view.Placement) reach.Policies {
	ours := func(policy *otherpolicy.Policy) bool { return p.isolated.IsOurs(policy.Ref) }
	return reach.Policies{Plain: p.isolated.Foreign(place), Others: slices.DeleteFunc(slices.Clone(p.isolated.PoliciesFor(place.Name).Others), ours)}
}

// inForce reports whether a namespace has what is previewed already.
func (p *Preview) inForce(place view.Placement) bool {
	if p.Egress {
		return p.live.Restricted(p.live.Place(place.Name))
	}
	return p.live.Isolated(place)
}

func (p *Preview) newlyAllowed(c reach.Connection) bool {
	if p.Egress {
		return !p.live.Egress(c).Allowed() && p.isolated.Egress(c).Allowed() && (p.hides(c.Target.Namespace) || p.isolated.AllowsIngress(c))
	}
	if p.live.AllowsIngress(c) {
		return false
	}
	if p.hides(c.Source.Namespace) {
		return p.isolated.AllowsIngress(c)
	}
	return p.isolated.Evaluate(c).Allowed()
}

// narrowest suggests nothing that would override a team's own policy, or that someone has asked for already.
func (p *Preview) narrowest(f traffic.Flow, c reach.Connection, hint check.Hint) (_ *check.Suggestion, why string, _ error) {
	if why := p.whyQuarantined(c); why != "" {
		return nil, why, nil
	}
	if p.Egress {
		return p.narrowestOut(f, c, hint)
	}
	place := p.isolated.Place(c.Target.Namespace)
	if why := p.whyOwnPolicyBlocks(p.isolated.IngressUnder(c, p.foreign(place)), "without isolation"); why != "" {
		return nil, why, nil
	}
	if why := p.whyNotInForce(c); why != "" {
		return nil, why, nil
	}
	e, why, err := p.suggester.Narrowest(c, hint)
	if e == nil && p.hides(c.Source.Namespace) {
		why = "no exception can be made for this caller: a system admin's preview says why"
	}
	if e != nil && e.Source.Pods != "" && p.hides(e.Source.Namespace) {
		e.Source.Pods = ""
		e.Notes = append(e.Notes, "a system admin's preview narrows the source to the calling pods")
	}
	return e, why, err
}

// whyOwnPolicyBlocks takes the verdict of the policies that are not Bulkhead's, and returns "" if they do not block.
func (p *Preview) whyOwnPolicyBlocks(own reach.Side, when string) string {
	if denying := own.DeniedBy(); len(denying) > 0 {
		return fmt.Sprintf("a rule of %s denies it even %s: change that policy", p.nameOf(denying[0]), when)
	}
	if isolating := own.IsolatedBy(); !own.Allowed() && len(isolating) > 0 {
		return fmt.Sprintf("policy %s, which is not Bulkhead's, blocks it even %s: change that policy, or make the exception by hand", p.nameOf(isolating[0]), when)
	}
	return ""
}

// Finish returns the result, in an order that does not depend on that of the flows.
func (p *Preview) Finish() (Result, error) {
	r := &p.result
	r.Blocked, r.Carried = p.blocked.sorted(p.Limit, compareRows), p.carried.sorted(p.Limit, compareRows)
	r.MoreBlocked, r.MoreCarried = p.blocked.beyond, p.carried.beyond
	for _, row := range p.allowed.sorted(p.Limit, compareRows) {
		r.NewlyAllowed = append(r.NewlyAllowed, row.Flow)
	}
	rows := slices.Concat(r.Blocked, r.Carried)
	for _, row := range rows {
		p.noteDrop(row)
		if err := p.narrowNeeds(row); err != nil {
			return Result{}, err
		}
	}
	r.Suggestions = p.suggest(rows)
	r.Strict, r.Unseen = p.StrictNamespaces(), p.unseen()
	r.Accepted = p.isolated.View
	if len(r.Strict) > 0 {
		r.Accepted = p.suggester.Accepting(r.Suggestions)
	}
	for _, e := range r.Suggestions {
		if p.hides(e.Source.Namespace) {
			e.SourceSelector = nil
		}
		if p.hides(e.Target.Namespace) {
			e.TargetSelector = nil
		}
	}
	if p.Egress {
		r.Widened, r.Open = p.ownEgressPolicies()
	} else {
		r.Widened, r.Open = p.ownPolicies()
	}
	return *r, nil
}

// narrowNeeds finds the exception for each of a row's needs, until one has none.
func (p *Preview) narrowNeeds(row *Row) (err error) {
	for i := 0; i < len(row.needs) && row.Unresolvable == "" && err == nil; i++ {
		row.needs[i].exception, row.Unresolvable, err = p.narrowest(row.Flow, row.needs[i].Connection, row.hint)
	}
	return err
}

// noteDrop is needed since the sender's node reports a connection as forwarded even if the receiver's then drops it.
func (p *Preview) noteDrop(row *Row) {
	if len(p.dropped) == 0 {
		return
	}
	_, id := row.Encode()
	d, seen := p.dropped[id]
	if d.counted {
		p.result.Dropped--
	}
	if seen && !d.at.Before(row.LastSeen) || !p.refusals.Passed(row.Flow) {
		row.Unresolvable = cmp.Or(row.Unresolvable, "it was last seen to be dropped, so no exception is suggested: make one by hand if it should pass")
	}
}

func compareRows(a, b *Row) int {
	order := cmp.Or(
		cmp.Compare(a.Target.Namespace, b.Target.Namespace), cmp.Compare(a.Target.Domain, b.Target.Domain), cmp.Compare(a.Target.Name, b.Target.Name),
		a.Target.Address.Compare(b.Target.Address),
		cmp.Compare(a.Source.Namespace, b.Source.Namespace), cmp.Compare(a.Source.Name, b.Source.Name), a.Source.Address.Compare(b.Source.Address),
		a.Compare(b.Port), cmp.Compare(a.Source.Kind, b.Source.Kind), cmp.Compare(a.Evidence, b.Evidence), cmp.Compare(a.Count, b.Count))
	if order != 0 {
		return order
	}
	textA, _ := a.Encode()
	textB, _ := b.Encode()
	return slices.Compare(textA, textB)
}
