package agent

import (
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"
)

// This file reads how the node's network is set up.

// setting returns a number under /proc/sys/net, or -1 if the kernel has no such setting.
func setting(name string) int {
	content, _ := os.ReadFile("/proc/sys/net/" + name)
	value, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil {
		return -1
	}
	return value
}

func readTimeouts() map[string]timeouts {
	seconds := func(name string, otherwise time.Duration) time.Duration {
		if value := setting("netfilter/nf_conntrack_" + name); value > 0 {
			return time.Duration(value) * time.Second
		}
		return otherwise
	}
	return map[string]timeouts{
		"TCP":  {long: seconds("tcp_timeout_established", 5*24*time.Hour), short: seconds("tcp_timeout_unacknowledged", 5*time.Minute)},
		"UDP":  {long: seconds("udp_timeout_stream", 2*time.Minute), short: seconds("udp_timeout", 30*time.Second)},
		"SCTP": {long: seconds("sctp_timeout_established", 210*time.Second)},
	}
}

func ownAddresses() (map[netip.Addr]bool, error) {
	all, err := net.InterfaceAddrs()
	own := map[netip.Addr]bool{}
	for _, a := range all {
		if prefix, err := netip.ParsePrefix(a.String()); err == nil {
			own[prefix.Addr()] = true
		}
	}
	return own, err
}

// device is a network interface. IPv6 says that it has an address of that family, other than a link's.
type device struct {
	name string
	ipv6 bool
}

func readDevices() (devices []device, _ error) {
	all, err := net.Interfaces()
	for _, i := range all {
		d := device{name: i.Name}
		if isPodBridge(d.name) {
			addresses, _ := i.Addrs()
			for _, a := range addresses {
				prefix, _ := netip.ParsePrefix(a.String())
				d.ipv6 = d.ipv6 || prefix.Addr().Is6() && prefix.Addr().IsGlobalUnicast()
			}
		}
		devices = append(devices, d)
	}
	return devices, err
}

func isPodBridge(name string) bool {
	return name == "cni0" || name == "kube-bridge" || name == "cbr0" || name == "weave"
}

// blindSpot says why some of the pods' traffic makes no events on this node, or returns "".
func blindSpot(devices []device, setting func(string) int) string {
	if setting("netfilter/nf_conntrack_events") == 0 {
		return "the sysctl net.netfilter.nf_conntrack_events is 0: set it to 1"
	}
	for _, d := range devices {
		switch {
		case d.name == "cilium_host":
			return "Cilium carries the pods' traffic past the kernel's connection tracking: use Hubble instead"
		case d.name == "bpfin.cali":
			return "Calico's eBPF mode carries the pods' traffic past the kernel's connection tracking: use Whisker instead"
		case d.name == "ovs-system":
			return "Open vSwitch carries the pods' traffic, and tracks it in ways that the agent does not know"
		case isPodBridge(d.name) && setting("bridge/bridge-nf-call-iptables") != 1:
			return "traffic on the bridge " + d.name + " is not tracked: load br_netfilter, and set net.bridge.bridge-nf-call-iptables to 1"
		case d.ipv6 && setting("bridge/bridge-nf-call-ip6tables") != 1:
			return "IPv6 traffic on the bridge " + d.name + " is not tracked: set net.bridge.bridge-nf-call-ip6tables to 1"
		}
	}
	return ""
}
