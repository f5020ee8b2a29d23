package postgres

import (
	"context"
	"encoding/json"

	"github.com/bulkhead-dev/bulkhead/db"
	"github.com/bulkhead-dev/bulkhead/internal/model/plugin"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

func readInstall(ctx context.Context, q *db.Queries, _ []string) ([]records.Record, error) {
	r, err := q.GetInstall(ctx)
	return []records.Record{&records.Install{
		ID: r.ID, Inherited: r.Inherited, ResumedToken: r.ResumedToken, Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
	}}, err
}

func putInstall(ctx context.Context, q *db.Queries, r *records.Install) error {
	return q.PutInstall(ctx, db.PutInstallParams{
		Inherited: orEmpty(r.Inherited), ResumedToken: r.ResumedToken, Revision: r.Revision, UpdatedAt: r.UpdatedAt,
	})
}

func readSettings(ctx context.Context, q *db.Queries, _ []string) ([]records.Record, error) {
	r, err := q.GetSettings(ctx)
	return []records.Record{&records.Settings{
		IsolationEnabled: r.IsolationEnabled, NodePorts: records.NodePorts(r.NodePorts),
		PlatformNamespaces: r.PlatformNamespaces, TeamAdminsApprove: r.TeamAdminsApprove,
		RequireReason: r.RequireReason, MaxExceptionDays: r.MaxExceptionDays,
		Plugin: plugin.Name(r.Plugin), AdminTier: r.AdminTier, BlockedRanges: r.BlockedRanges, ClusterDNS: r.ClusterDns,
		Meta: meta(r.Revision, r.CreatedAt, r.UpdatedAt),
	}}, err
}

func putSettings(ctx context.Context, q *db.Queries, r *records.Settings) error {
	return q.PutSettings(ctx, db.PutSettingsParams{
		IsolationEnabled: r.IsolationEnabled, NodePorts: string(r.NodePorts), PlatformNamespaces: r.PlatformNamespaces,
		TeamAdminsApprove: r.TeamAdminsApprove, Plugin: string(r.PluginOrAuto()), AdminTier: r.AdminTier,
		RequireReason: r.RequireReason, MaxExceptionDays: r.MaxExceptionDays,
		BlockedRanges: orEmpty(r.BlockedRanges), ClusterDns: r.ClusterDNS, Revision: r.Revision, UpdatedAt: r.UpdatedAt,
	})
}

func readGuardrails(ctx context.Context, q *db.Queries, _ []string) ([]records.Record, error) {
	r, err := q.GetGuardrails(ctx)
	if err != nil {
		return nil, err
	}
	// A key that the stored JSON lacks keeps its default.
	stored := records.GuardrailsDocument(records.DefaultGuardrails())
	err = json.Unmarshal(r.Document, &stored)
	g := records.GuardrailsFrom(stored)
	g.Meta = meta(r.Revision, r.CreatedAt, r.UpdatedAt)
	return []records.Record{g}, err
}

func putGuardrails(ctx context.Context, q *db.Queries, r *records.Guardrails) error {
	return q.PutGuardrails(ctx, db.PutGuardrailsParams{Document: toJSON(r.Document()), Revision: r.Revision, UpdatedAt: r.UpdatedAt})
}
