package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/app/query"
	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
	"github.com/bulkhead-dev/bulkhead/internal/infra/kube"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/traffic"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/flows"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/preview"
	"github.com/bulkhead-dev/bulkhead/internal/rollout/usage"
)

// ImportFlows reads a file of observed traffic to its end, and only then stores it. If replace
// is not empty, the file takes the place of the import with that id.
func (c Commands) ImportFlows(ctx context.Context, who auth.Principal, o Options, name, replace string, body io.Reader) (shown api.FlowImport, err error) {
	var plan *api.Plan
	s, err := c.operator(ctx, who, authz.ImportTraffic)
	if err == nil {
		plan, err = o.recordlessPlan()
	}
	if err == nil && replace != "" {
		err = (authz.Caller{Principal: who}).Need(authz.DeleteTraffic, authz.NoTeam)
	}
	if err != nil {
		return shown, err
	}
	name, err = records.ParseText("name", name, records.MaxDisplayName)
	if err != nil {
		return shown, err
	}
	ctx, upload, release, err := c.receiveStream(ctx, who, body)
	if err != nil {
		return shown, err
	}
	defer release()
	file, err := flows.Read(upload, s.Plugin().Cluster)
	if err != nil {
		return shown, err
	}
	if replace != "" && len(file.Flows) == 0 {
		return shown, problem.Field("replace", "the file holds no connection to or from a pod, so it replaces nothing: check the file, or remove the import")
	}
	done, err := c.Store.ImportFlows(ctx, who.Actor(), o.DryRun, name, replace, file)
	if err != nil {
		return shown, err
	}
	shown = query.ShowImport(done.Import)
	shown.Repeated = done.Repeated && len(file.Flows) > 0
	shown.Warnings = slices.Concat(file.Warnings, noteRemoval(plan, done.Replaced))
	shown.DryRun = plan
	if o.DryRun && !done.Repeated {
		shown.ID = ""
	}
	if !o.DryRun && c.noteUses(ctx, file.Flows) != nil {
		shown.Warnings = append(shown.Warnings, "the file is stored, and its calls do not count as uses of exceptions yet: import it again once the cluster and the database answer")
	}
	if len(file.Flows) == 0 {
		shown.Warnings = append(shown.Warnings, "the file holds no connection to or from a pod, so it adds nothing to the preview")
	}
	return shown, nil
}

// noteUses moves the last uses to the calls of a file that has times.
func (c Commands) noteUses(ctx context.Context, file []traffic.Flow) error {
	if !slices.ContainsFunc(file, func(f traffic.Flow) bool { return !f.LastSeen.IsZero() }) {
		return nil
	}
	if err := c.AwaitFacts(ctx); err != nil {
		return err
	}
	snapshot, err := c.Store.Records(ctx)
	if err != nil {
		return err
	}
	stored, err := c.Store.AllUses(ctx)
	if err != nil {
		return err
	}
	return c.Store.AdvanceUses(ctx, usage.OfFile(c.Manager.View(snapshot), stored, file))
}

// trafficWrite checks what every write of traffic must, and returns the plan of a dry run.
func (c Commands) trafficWrite(ctx context.Context, who auth.Principal, o Options, p authz.Permission) (*api.Plan, error) {
	if _, err := c.operator(ctx, who, p); err != nil {
		return nil, err
	}
	return o.recordlessPlan()
}

// noteRemoval adds the removal of an import to the plan of a dry run, and returns its warnings. Either may be nil.
func noteRemoval(plan *api.Plan, r *postgres.Removal) (warnings []string) {
	if r == nil {
		return nil
	}
	if plan != nil {
		name := cmp.Or(r.Name, r.ID)
		plan.Records = append(plan.Records, api.RecordChange{
			Action: api.RecordChangeActionDelete, Kind: api.AuditKindFlows, Name: name,
			Description: fmt.Sprintf("import %s, and the connections that no other import holds (%d)", name, r.Gone),
		})
	}
	if r.SharedWith > 0 {
		return []string{query.SharedImportWarning(r.Import)}
	}
	return nil
}

// DeleteFlowImport removes one import, and the connections that no other holds.
func (c Commands) DeleteFlowImport(ctx context.Context, who auth.Principal, o Options, id string) (Result[api.Outcome], error) {
	plan, err := c.trafficWrite(ctx, who, o, authz.DeleteTraffic)
	if err != nil {
		return Result[api.Outcome]{}, err
	}
	removal, err := c.Store.DeleteFlowImport(ctx, who.Actor(), o.DryRun, id)
	return Result[api.Outcome]{Value: api.Outcome{Warnings: noteRemoval(plan, removal), DryRun: plan}}, err
}

// DeleteFlows deletes all stored traffic.
func (c Commands) DeleteFlows(ctx context.Context, who auth.Principal, o Options) (Result[api.Outcome], error) {
	plan, err := c.trafficWrite(ctx, who, o, authz.DeleteTraffic)
	if err == nil {
		err = c.Store.DeleteFlows(ctx, who.Actor(), o.DryRun)
	}
	return Result[api.Outcome]{Value: api.Outcome{DryRun: plan}}, err
}

// ScanWorkloads infers traffic from the names of Services and outside hosts in workloads' configuration.
func (c Commands) ScanWorkloads(ctx context.Context, who auth.Principal, o Options) (shown api.Scan, err error) {
	s, err := c.operator(ctx, who, authz.ScanWorkloads)
	if err == nil {
		shown.DryRun, err = o.recordlessPlan()
	}
	if err == nil {
		err = c.AwaitFacts(ctx)
	}
	if err != nil {
		return shown, err
	}
	ctx, release, err := c.Heavy(ctx, who, query.Large)
	if err != nil {
		return shown, err
	}
	defer release()
	s.Facts = c.Cluster.Facts()
	configMaps := configMapReader{cluster: c.Cluster}
	var inferred []traffic.Flow
	seen := map[[sha256.Size]byte]bool{}
	err = c.Cluster.EachWorkload(ctx, func(w kube.Workload) {
		shown.Workloads++
		source := traffic.End{Kind: traffic.Pods, Namespace: w.Namespace, Name: w.Name, Labels: w.Template.Labels}
		if source.Labels == nil {
			source.Labels = map[string]string{}
		}
		if w.Template.Spec.HostNetwork {
			source.Kind = traffic.Node
		}
		for _, m := range flows.Mentions(w.Namespace, &w.Template, func(name string) map[string]string { return configMaps.get(ctx, w.Namespace, name) }) {
			for _, f := range preview.Infer(s.View, source, m) {
				// The first place where a connection is found is evidence enough.
				withoutEvidence := f.Connection
				withoutEvidence.Evidence = ""
				if _, id := withoutEvidence.Encode(); !seen[id] {
					f.Evidence = fmt.Sprintf("%s %s: %s", w.Kind, w.Name, f.Evidence)
					seen[id] = true
					inferred = append(inferred, f)
				}
			}
		}
	})
	if apierrors.IsForbidden(configMaps.err) {
		shown.Warnings = []string{"ConfigMaps were left out, since Bulkhead may not list them: grant that, and scan again"}
	} else if err == nil {
		err = configMaps.err
	}
	if err != nil {
		return shown, query.Unreadable(err)
	}
	shown.Connections = len(inferred)
	if shown.Connections > traffic.MaxConnections {
		return shown, problem.New(problem.CodeTooLarge, "the scan found {count} connections, over the limit of {limit}", shown.Connections, traffic.MaxConnections)
	}
	return shown, c.Store.ReplaceInferredFlows(ctx, who.Actor(), o.DryRun, inferred)
}

// configMapReader holds one namespace's ConfigMaps at a time, and gives up at the first error.
type configMapReader struct {
	cluster   *kube.Cluster
	namespace string
	data      map[string]map[string]string
	err       error
}

func (r *configMapReader) get(ctx context.Context, namespace, name string) map[string]string {
	// Every pod mounts the cluster's certificate.
	if name == "kube-root-ca.crt" || r.err != nil {
		return nil
	}
	if r.namespace != namespace {
		r.namespace = namespace
		r.data, r.err = r.cluster.ConfigMaps(ctx, namespace)
	}
	return r.data[name]
}
