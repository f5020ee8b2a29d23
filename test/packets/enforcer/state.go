package enforcer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// State is a digest of all that decides which packets pass.
type State struct{ Policies, Namespaces, Pods string }

// LiveState returns the state that the API server holds.
func LiveState(ctx context.Context, client kubernetes.Interface) (State, error) {
	policies, err := client.NetworkingV1().NetworkPolicies("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	namespaces, err := client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	pods, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return State{}, err
	}
	return stateOf(pointers(policies.Items), pointers(namespaces.Items), pointers(pods.Items)), nil
}

func pointers[T any](items []T) []any {
	all := make([]any, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

func stateOf(policies, namespaces, pods []any) State {
	return State{Policies: digest(policies), Namespaces: digest(namespaces), Pods: digest(pods)}
}

// digest leaves out the changes that the controller does not sync for, or a wait for them would not end.
func digest(objects []any) string {
	var lines []string
	for _, object := range objects {
		switch o := object.(type) {
		case *networkingv1.NetworkPolicy:
			lines = append(lines, fmt.Sprintln(o.UID, o.ResourceVersion))
		case *corev1.Namespace:
			lines = append(lines, fmt.Sprintln(o.UID, o.Labels))
		case *corev1.Pod:
			if o.Status.PodIP != "" {
				lines = append(lines, fmt.Sprintln(o.UID, o.Labels, o.Status.PodIP))
			}
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}
