package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/model/facts"
	"github.com/bulkhead-dev/bulkhead/internal/model/kinds"
	"github.com/bulkhead-dev/bulkhead/internal/model/naming"
	"github.com/bulkhead-dev/bulkhead/internal/model/plan"
)

// Plan is all that an uninstall will do.
type Plan struct {
	Install  string   `json:"install"`
	Changes  []Change `json:"changes"`
	Warnings []string `json:"warnings"`
	// Holder is the replica that has the Lease, if any.
	Holder string `json:"-"`

	removal      removal
	last         []deletion
	leaseVersion string
}

// Change is what becomes of one object.
type Change struct {
	// Action is "delete", or "unlabel" for a namespace.
	Action    string `json:"action"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (c Change) String() string {
	return c.Action + " " + c.Kind + " " + path.Join(c.Namespace, c.Name)
}

func changeOf(step plan.Step) Change {
	o := step.Object()
	kind := kinds.Of(o).Kind
	if _, ok := o.(*corev1.Namespace); ok {
		return Change{Action: "unlabel", Kind: kind, Name: o.GetName()}
	}
	return Change{Action: "delete", Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Plan reads the cluster. An install's id is needed only if its marker is gone.
func (u *Uninstaller) Plan(ctx context.Context, install string) (*Plan, error) {
	markers, err := u.client.CoreV1().ConfigMaps("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + kube.MarkerName})
	if err != nil {
		return nil, fmt.Errorf("look for installs: %w", err)
	}
	home := u.cluster.Home
	var own string
	var elsewhere []string
	for _, marker := range markers.Items {
		switch id := cmp.Or(marker.Data["install"], marker.Labels[naming.InstallLabel]); {
		case marker.Namespace == home:
			own = id
		case id == install && install != "":
			return nil, fmt.Errorf("install %s has its marker in %s: give that as --namespace", install, marker.Namespace)
		default:
			elsewhere = append(elsewhere, marker.Namespace)
		}
	}
	if err := u.cluster.Relist(ctx); err != nil {
		return nil, err
	}
	// The order of removal depends on them.
	if err := u.cluster.FindOtherPolicies(ctx); err != nil {
		return nil, fmt.Errorf("look for other kinds of policy: %w", err)
	}
	p := &Plan{Install: cmp.Or(install, own), Changes: []Change{}, Warnings: []string{}}
	// With another id than the marker's, only what carries that id goes.
	whole := own == "" || own == p.Install
	alone := whole && len(elsewhere) == 0
	var vacated string
	if whole {
		vacated = home
	}
	p.removal = planRemoval(u.cluster.Facts(), p.Install, vacated, alone && p.Install != "")
	if err := p.identified(home, own, elsewhere); err != nil {
		return nil, err
	}
	for _, steps := range slices.Concat(p.stages()...) {
		for _, step := range plan.Net(steps) {
			p.Changes = append(p.Changes, changeOf(step))
		}
	}
	lease, err := u.lease(ctx)
	if err != nil {
		return nil, err
	} else if lease != nil {
		p.Holder, p.leaseVersion = holder(lease), lease.ResourceVersion
	}
	if alone {
		if err := u.planRoles(ctx, p); err != nil {
			return nil, err
		}
	}
	if whole {
		if err := u.planHome(ctx, p); err != nil {
			return nil, err
		}
	}
	p.explain(elsewhere)
	for _, why := range unlisted(u.cluster.Facts()) {
		p.warn("some of this install's objects may stay, since they could not be listed: %s", why)
	}
	return p, nil
}

// unlisted says why objects of the kinds that an uninstall removes may be missing from the facts.
func unlisted(f *facts.Facts) (reasons []string) {
	for _, kind := range kinds.All() {
		for _, w := range kind.Watches {
			if w.Part == nil || !slices.Contains([]kinds.Role{kinds.KeptInNamespace, kinds.KeptAtAdmission, kinds.KeptInAdminTier}, w.Role) {
				continue
			}
			if a := f.Parts.Get("", string(w.Part.Name)); a != nil && a.Unavailable != "" && !a.NotServed && !slices.Contains(reasons, a.Unavailable) {
				reasons = append(reasons, a.Unavailable)
			}
		}
	}
	return reasons
}

// stages run one after the other, and the lists of steps within each side by side.
func (p *Plan) stages() [][][]plan.Step {
	each := func(steps []plan.Step) [][]plan.Step { return slices.Collect(slices.Chunk(steps, 1)) }
	return [][][]plan.Step{each(p.removal.Guardrails), p.removal.Objects, p.removal.Egress, each(p.removal.AdminTier), each(p.removal.Labels)}
}

// identified refuses to guess which install is meant.
func (p *Plan) identified(home, own string, elsewhere []string) error {
	others := list(p.removal.Others)
	switch {
	case p.Install == "" && len(elsewhere) > 0:
		return fmt.Errorf("nothing is installed in %s. If you meant the install in %s, give that as --namespace", home, list(elsewhere))
	case p.Install == "" && others != "":
		return fmt.Errorf("the marker in %s is gone, and objects carry the install ids %s: give --install ID", home, others)
	case p.Install != own && others != "" && !p.removal.Found:
		return fmt.Errorf("nothing carries the install id %s; the ids in the cluster are %s", p.Install, others)
	}
	return nil
}

func (p *Plan) explain(elsewhere []string) {
	r := p.removal
	if len(r.Quarantined) > 0 {
		p.warn("this ends the quarantine of pods in %s. Stop them first, or cut them off in another way", list(r.Quarantined))
	}
	if r.Closed != "" {
		p.warn("%s", r.Closed)
	}
	if len(r.Narrowed) > 0 {
		p.warn("other policies stay in %s. The pods that they select lose whatever only Bulkhead's policies allowed", list(r.Narrowed))
	}
	if len(elsewhere) > 0 {
		p.warn("the installs in %s stay, and so do the team roles. Unless they list their platform namespaces, they will trust the ones that lose their team label", list(elsewhere))
	} else if len(r.Others) > 0 {
		p.warn("objects with the install ids %s stay. If such an install is gone, remove them with --install ID", list(r.Others))
	}
	if len(r.Unattributed) > 0 {
		p.warn("the team label stays on %s, since nothing there says which install set it. To remove it: kubectl label namespace NAME %s-", list(r.Unattributed), naming.TeamLabel)
	}
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func list(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
