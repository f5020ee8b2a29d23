package cluster

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/bulkhead-dev/bulkhead/internal/facts"
	"github.com/bulkhead-dev/bulkhead/internal/render"
)

// webhooks holds the feeds of the webhook's configurations and certificate.
type webhooks struct {
	*optional
	mutating    *feed[admissionv1.MutatingWebhookConfiguration, admissionv1.MutatingWebhookConfiguration]
	validating  *feed[admissionv1.ValidatingWebhookConfiguration, admissionv1.ValidatingWebhookConfiguration]
	certificate *feed[corev1.Secret, corev1.Secret]
}

func (c *Cluster) newWebhooks(owner string) *webhooks {
	f, rest := &c.Facts.Webhook, c.client.AdmissionregistrationV1().RESTClient()
	w := &webhooks{
		mutating:    newFeed(rest, "mutatingwebhookconfigurations", &f.Mutating, facts.IfOurs),
		validating:  newFeed(rest, "validatingwebhookconfigurations", &f.Validating, facts.IfOurs),
		certificate: c.certificateFeed(),
	}
	feeds := []source{w.mutating, w.validating, w.certificate}
	if owner != "" {
		feeds = append(feeds, newFeed(c.client.RbacV1().RESTClient(), "clusterroles", &f.Owner, facts.Whole).only("", owner))
	}
	w.optional = c.newOptional(facts.Webhooks, "webhook configurations and their certificate", feeds...)
	return w
}

func (c *Cluster) certificateFeed() *feed[corev1.Secret, corev1.Secret] {
	return newFeed(c.client.CoreV1().RESTClient(), "secrets", &c.Facts.Webhook.Certificate, facts.Whole).only(c.Home, render.CertificateSecret)
}

// WatchCertificate is Watch for the webhook itself, which follows nothing else.
func (c *Cluster) WatchCertificate(ctx context.Context) { c.certificateFeed().watch(ctx) }

// GetJSON reads one object of any kind from the live API.
func (c *Cluster) GetJSON(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) ([]byte, error) {
	root := "/apis/" + resource.Group
	if resource.Group == "" {
		root = "/api"
	}
	return c.client.CoreV1().RESTClient().Get().AbsPath(root, resource.Version).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource).Name(name).
		SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
}

// Allows asks the API server what someone may do in one namespace.
func (c *Cluster) Allows(ctx context.Context, question authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	namespace := question.ResourceAttributes.Namespace
	review, err := c.client.AuthorizationV1().LocalSubjectAccessReviews(namespace).Create(ctx,
		&authorizationv1.LocalSubjectAccessReview{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: question}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}
