package query

import (
	"context"
	"fmt"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/infra/postgres"
)

// GetFlows summarises the stored traffic.
func (q Queries) GetFlows(ctx context.Context, who auth.Principal) (api.FlowSummary, error) {
	s, err := q.Authorized(ctx, who, authz.ReadTraffic)
	if err != nil {
		return api.FlowSummary{}, err
	}
	coverage, err := q.FlowCoverage(ctx, time.Time{}, nil)
	if err != nil {
		return api.FlowSummary{}, err
	}
	counts, imports, err := q.Store.FlowSummary(ctx)
	shown := api.FlowSummary{Observed: int(counts.Observed), Inferred: int(counts.Inferred), Live: int(counts.Live), Watched: s.ShowWatched(coverage), Imports: []api.FlowImport{}}
	for _, i := range imports {
		shown.Imports = append(shown.Imports, ShowImport(i))
	}
	return shown, err
}

// SharedImportWarning says what removing an import can do, if its connections cannot be told from others'.
func SharedImportWarning(i postgres.Import) string {
	return fmt.Sprintf("removing import %s removes none of its connections: an earlier release stored them together with those of other imports (%d), "+
		"and they all go with the last of those", i.ID, i.SharedWith)
}

// ShowImport returns an import as the API has it.
func ShowImport(i postgres.Import) api.FlowImport {
	shown := api.FlowImport{
		ID: i.ID, Name: i.Name, Format: api.FlowImportFormat(i.Format), Lines: i.Lines, SkippedByCause: []api.SkippedLines{},
		Connections: i.Connections, NewConnections: i.NewConnections, ImportedAt: i.At, ImportedBy: i.By,
	}
	if i.SharedWith > 0 {
		shown.Warnings = []string{SharedImportWarning(i)}
	}
	for _, s := range i.Skipped {
		shown.Skipped += s.Count
		shown.SkippedByCause = append(shown.SkippedByCause, api.SkippedLines(s))
	}
	return shown
}
