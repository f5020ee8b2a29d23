package query

import (
	"context"
	"time"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/access/auth"
	"github.com/bulkhead-dev/bulkhead/internal/app/authz"
	"github.com/bulkhead-dev/bulkhead/internal/diagnosis/verify"
)

// GetVerification returns the last result of `bulkhead verify`, to a member of any team.
func (q Queries) GetVerification(ctx context.Context, who auth.Principal) (api.Verification, error) {
	if _, err := q.Authorized(ctx, who, authz.ReadSettings); err != nil {
		return api.Verification{}, err
	}
	v, err := q.verification(ctx)
	if err != nil {
		return api.Verification{}, Unreadable(err)
	}
	return showVerification(v), nil
}

// verification treats a damaged result as no result.
func (b *Backend) verification(ctx context.Context) (verify.Result, error) {
	text, _, err := b.Cluster.ReadVerification(ctx)
	result, _ := verify.Decode(text)
	return result, err
}

// verificationAge is how long an answer that is polled goes by one reading of the last verification.
const verificationAge = 30 * time.Second

type recentVerification struct {
	result verify.Result
	err    error
	readAt time.Time
}

func (b *Backend) recentVerification(ctx context.Context) (verify.Result, error) {
	recent := b.verified.Load()
	if recent == nil || time.Since(recent.readAt) > verificationAge {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ClusterTimeout/4)
		defer cancel()
		recent = &recentVerification{readAt: time.Now()}
		recent.result, recent.err = b.verification(ctx)
		b.verified.Store(recent)
	}
	return recent.result, recent.err
}

func showVerification(r verify.Result) api.Verification {
	shown := api.Verification{
		State: api.VerificationState(r.State), Message: r.Message, Nodes: r.Nodes, Probes: []api.Probe{},
		Plugin: string(r.Plugin), Differences: r.Differences, Measured: r.Measured, Untested: r.Untested,
	}
	shown.At.SetNull()
	if r.At != nil {
		shown.At.Set(*r.At)
	}
	for _, p := range r.Probes {
		shown.Probes = append(shown.Probes, api.Probe(p))
	}
	return shown
}
