package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/bulkhead-dev/bulkhead/internal/facts"
)

// admission is the source of admission policies. A cluster may be too old for them, or
// withhold them, and isolation has to work all the same.
type admission struct {
	client   kubernetes.Interface
	state    *facts.Table[facts.Admission]
	policies *feed[admissionv1.ValidatingAdmissionPolicy, admissionv1.ValidatingAdmissionPolicy]
	bindings *feed[admissionv1.ValidatingAdmissionPolicyBinding, admissionv1.ValidatingAdmissionPolicyBinding]

	username atomic.Pointer[string]
	reads    atomic.Uint64
	// usable is closed after the first full read.
	usable chan struct{}
	once   sync.Once
}

func newAdmission(client kubernetes.Interface, f *facts.Facts) *admission {
	rest := client.AdmissionregistrationV1().RESTClient()
	return &admission{
		client: client, state: &f.AdmissionState, usable: make(chan struct{}),
		policies: newFeed(rest, "validatingadmissionpolicies", &f.AdmissionPolicies, facts.TrimAdmissionPolicy),
		bindings: newFeed(rest, "validatingadmissionpolicybindings", &f.AdmissionBindings, facts.TrimAdmissionBinding),
	}
}

func (a *admission) loaded() bool { return a.state.Get("", "") != nil }

// watch waits for a cluster that lacks the kinds to get them, which the sweep finds out.
func (a *admission) watch(ctx context.Context) {
	for !a.loaded() && ctx.Err() == nil {
		if _, err := a.list(ctx, "", ""); err != nil {
			select {
			case <-time.After(500 * time.Millisecond):
			case <-ctx.Done():
			}
		}
	}
	select {
	case <-ctx.Done():
		return
	case <-a.usable:
	}
	var group sync.WaitGroup
	group.Go(func() { a.policies.watch(ctx) })
	a.bindings.watch(ctx)
	group.Wait()
}

func (a *admission) list(ctx context.Context, _, _ string) (string, error) {
	var state facts.Admission
	_, err := a.policies.list(ctx, "", "")
	if err == nil {
		_, err = a.bindings.list(ctx, "", "")
	}
	if err == nil {
		state.Username, err = a.whoAmI(ctx)
	}
	switch {
	case apierrors.IsNotFound(err):
		state.Unavailable = "this cluster has no ValidatingAdmissionPolicy, which came with Kubernetes 1.30"
	case apierrors.IsForbidden(err):
		state.Unavailable = "Bulkhead lacks the permission to keep ValidatingAdmissionPolicies, and `bulkhead doctor` says how to grant it"
	case err != nil:
		return "", err
	default:
		a.once.Do(func() { close(a.usable) })
	}
	a.state.Put(facts.Item[facts.Admission]{Key: facts.Key("", ""), Version: a.reads.Add(1), Value: &state})
	return "", nil
}

func (a *admission) whoAmI(ctx context.Context) (string, error) {
	if known := a.username.Load(); known != nil {
		return *known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	review, err := a.client.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("ask the API server who Bulkhead is: %w", err)
	}
	a.username.Store(&review.Status.UserInfo.Username)
	return review.Status.UserInfo.Username, nil
}

// RefusedExpression returns why the API server would not store an admission policy, or "".
// It knows which functions this cluster's CEL has.
func (c *Cluster) RefusedExpression(ctx context.Context, policy *admissionv1.ValidatingAdmissionPolicy) (string, error) {
	_, err := c.client.AdmissionregistrationV1().ValidatingAdmissionPolicies().Create(ctx, policy, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil {
		for _, cause := range status.ErrStatus.Details.Causes {
			return cause.Message, nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return "", nil
	}
	return "", err
}
