package records

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bulkhead-dev/bulkhead/internal/base/problem"
)

// metadataRanges are where clouds serve instance credentials outside the link-local ranges, and the link-local range behind NAT64.
var metadataRanges = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google Cloud
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba Cloud
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle Cloud
	netip.MustParsePrefix("64:ff9b::a9fe:0/112"),
}

var metadataNames = []string{"metadata", "metadata.goog", "metadata.google.internal", "instance-data", "instance-data.ec2.internal"}

// ForbiddenChannelAddress reports whether an address is link-local or a cloud's metadata service.
// A name can resolve to one, so whoever dials must ask too.
func ForbiddenChannelAddress(addr netip.Addr) bool {
	addr = addr.WithZone("").Unmap()
	return addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() || slices.ContainsFunc(metadataRanges, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// numericHost matches the hosts that some resolvers read as an IPv4 address, such as 3221225985 and 0xc0.0.2.1.
var numericHost = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

// ParseChannelURL checks a channel's URL. Its errors never quote it, since it may hold a secret.
func ParseChannelURL(field, s string) (Secret, error) {
	s = strings.TrimSpace(s)
	switch {
	case s == "":
		return "", problem.In(problem.CodeRequired, field, "give the receiver's URL, which starts with https://")
	case len(s) > MaxChannelURL:
		return "", problem.In(problem.CodeLimitExceeded, field, "{count} bytes are more than the limit of {limit}", len(s), MaxChannelURL)
	case strings.ContainsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return "", problem.Field(field, "it has a space, a line break or a control character: give one URL, and write a space as %20")
	}
	if scheme, _, _ := strings.Cut(strings.ToLower(s), "://"); scheme != "https" && scheme != "http" {
		return "", problem.Field(field, "it must start with https:// or http://")
	}
	u, err := url.Parse(s)
	if err != nil {
		return "", problem.Field(field, "it is not a valid URL: check its host, its port and each % in it")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return "", problem.Field(field, "its port must be from 1 to 65535")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, err := netip.ParseAddr(host)
	switch isAddress := err == nil; {
	case host == "":
		return "", problem.Field(field, "it has no host")
	case isAddress && ForbiddenChannelAddress(addr), slices.Contains(metadataNames, host):
		return "", problem.Field(field, "its host is link-local or a cloud's metadata service, to which Bulkhead sends nothing")
	case !isAddress && numericHost.MatchString(host):
		return "", problem.Field(field, "its host is neither a name nor an address such as 192.0.2.1")
	}
	return Secret(s), nil
}
