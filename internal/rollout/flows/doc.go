// Package flows reads observed traffic from files and streams, and infers it from workloads'
// configuration. It knows nothing of teams, policies or storage.
package flows
