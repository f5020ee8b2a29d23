package naming

import "strings"

// The names of the objects that limit what pods reach. A name alone tells the direction, whatever someone has made of the object.

// EgressPolicy returns the name of the policy that restricts every pod of a namespace.
func EgressPolicy() string { return egressPolicy }

var egressPolicy = Object(KindEgress, "team")

// IsEgress reports whether the name is EgressPolicy, or that of an object which adds to what that allows.
func IsEgress(name string) bool {
	return strings.HasPrefix(name, Prefix+KindEgress+"-") || strings.HasPrefix(name, clusterEgressPrefix)
}

// IsBlocking reports whether the name is that of an object which keeps pods from the blocked ranges.
func IsBlocking(name string) bool { return strings.HasPrefix(name, Prefix+KindBlocked) }

const clusterEgressPrefix = Prefix + KindEgress + "."

// ClusterEgressPrefix starts the name of each ClusterNetworkPolicy that lets a namespace's pods out.
func ClusterEgressPrefix(namespace string) string { return clusterEgressPrefix + namespace + "." }
