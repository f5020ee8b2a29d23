package naming

import "strings"

const clusterQuarantinePrefix = Prefix + KindQuarantine + "."

// IsQuarantine reports whether the name is that of a quarantine's policy, of any kind.
func IsQuarantine(name string) bool { return strings.HasPrefix(name, Prefix+KindQuarantine) }

// ClusterQuarantinePrefix starts the name of each ClusterNetworkPolicy that quarantines a namespace's pods.
func ClusterQuarantinePrefix(namespace string) string {
	return clusterQuarantinePrefix + namespace + "."
}

// ClusterPrefixes returns what the names of a namespace's ClusterNetworkPolicies start with.
func ClusterPrefixes(namespace string) []string {
	return []string{ClusterEgressPrefix(namespace), ClusterQuarantinePrefix(namespace)}
}

// ClusterNamespace is the inverse of ClusterPrefixes. It returns "" for any other name.
func ClusterNamespace(name string) string {
	for _, prefix := range []string{clusterEgressPrefix, clusterQuarantinePrefix} {
		rest, found := strings.CutPrefix(name, prefix)
		if namespace, _, ended := strings.Cut(rest, "."); found && ended {
			return namespace
		}
	}
	return ""
}
