package harness

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/bulkhead-dev/bulkhead/internal/permissions"
)

// Root returns the folder of the checkout, which is above every test's own.
func Root() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "bulkhead")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Chart returns the folder of the Helm chart.
func Chart() string { return filepath.Join(Root(), "deploy", "helm", "bulkhead") }

func readChartFile(name string, into any) error {
	content, err := os.ReadFile(filepath.Join(Chart(), "files", name))
	return errors.Join(err, yaml.UnmarshalStrict(content, into))
}

// ChartRules returns the rules that the chart grants by default, and with more features. They
// are read from its files, which needs no helm; test/deploy holds them against what helm renders.
func ChartRules(more ...permissions.Feature) (everywhere, home []rbacv1.PolicyRule, err error) {
	var file struct{ Permissions []permissions.Permission }
	err = readChartFile("permissions.gen.yaml", &file)
	features := append([]permissions.Feature{permissions.Core, permissions.RoleBindings, permissions.Guardrails}, more...)
	for _, p := range file.Permissions {
		switch {
		case !slices.Contains(features, p.Feature):
		case p.Home:
			home = append(home, p.Rule)
		default:
			everywhere = append(everywhere, p.Rule)
		}
	}
	return everywhere, home, err
}

// createTeamRoles does what the chart does, once for all installs.
func (l *Lab) createTeamRoles() error {
	var roles map[string][]rbacv1.PolicyRule
	errs := []error{readChartFile("team-roles.gen.yaml", &roles)}
	for name, rules := range roles {
		_, err := l.Kube.RbacV1().ClusterRoles().Create(context.Background(),
			&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}, metav1.CreateOptions{})
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Account returns the configuration of the ServiceAccount "bulkhead" in the install's home. The first
// call makes both, and gives it the chart's rights in a Role and a ClusterRole that are named as the home.
func (in *Install) Account() *rest.Config {
	in.T.Helper()
	if in.account != nil {
		return in.account
	}
	ctx, create, rbac := context.Background(), metav1.CreateOptions{}, in.Kube.RbacV1()
	must := func(_ any, err error) { require.NoError(in.T, err) }
	require.NoError(in.T, in.teamRoles())
	everywhere, home, err := ChartRules(in.Features...)
	require.NoError(in.T, err)

	if in.Namespace(in.Home) == nil {
		in.CreateNamespace(in.Home, nil)
	}
	meta, subjects := metav1.ObjectMeta{Name: in.Home}, []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: in.Home, Name: "bulkhead"}}
	accounts := in.Kube.CoreV1().ServiceAccounts(in.Home)
	must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "bulkhead"}}, create))
	must(rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: everywhere}, create))
	must(rbac.Roles(in.Home).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: home}, create))
	must(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: in.Home}}, create))
	must(rbac.RoleBindings(in.Home).Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: in.Home}}, create))
	token, err := accounts.CreateToken(ctx, "bulkhead", &authenticationv1.TokenRequest{}, create)
	require.NoError(in.T, err)

	in.account = rest.AnonymousClientConfig(in.Config())
	in.account.BearerToken = token.Status.Token
	Eventually(in.T, "the API server knows the account's roles", func() bool {
		return in.AccountMay(authorizationv1.ResourceAttributes{Verb: "list", Resource: "namespaces"}) &&
			in.AccountMay(authorizationv1.ResourceAttributes{Verb: "create", Resource: "configmaps", Namespace: in.Home})
	})
	return in.account
}

// AccountMay asks the API server whether the install's ServiceAccount may do something.
func (in *Install) AccountMay(action authorizationv1.ResourceAttributes) bool {
	review, err := kubernetes.NewForConfigOrDie(in.Account()).AuthorizationV1().SelfSubjectAccessReviews().Create(context.Background(),
		&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &action}}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed
}
