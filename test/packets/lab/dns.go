package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
)

// timeToLive outlasts every test, so that an address which a plugin has learnt does not expire in one.
const timeToLive = time.Hour

// Zone is all the names that exist. Its servers forward nothing.
type Zone struct{ addresses sync.Map }

// Add gives a name its address.
func (z *Zone) Add(name string, address netip.Addr) {
	z.addresses.Store(dns.CanonicalName(name), address)
}

// Serve answers lookups at an address of a host, over TCP and UDP, until stop is called.
func (z *Zone) Serve(ctx context.Context, h *Host, at netip.AddrPort) (stop func() error, err error) {
	var tcp net.Listener
	var udp net.PacketConn
	err = h.within(func() (err error) {
		var config net.ListenConfig
		tcp, err = config.Listen(ctx, "tcp4", at.String())
		if err != nil {
			return err
		}
		udp, err = config.ListenPacket(ctx, "udp4", at.String())
		if err != nil {
			return errors.Join(err, tcp.Close())
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("serve DNS on %s: %w", h.Name, err)
	}
	// These end when their sockets close.
	go func() { _ = dns.ActivateAndServe(tcp, nil, dns.HandlerFunc(z.answer)) }()
	go func() { _ = dns.ActivateAndServe(nil, udp, dns.HandlerFunc(z.answer)) }()
	return func() error { return errors.Join(tcp.Close(), udp.Close()) }, nil
}

func (z *Zone) answer(w dns.ResponseWriter, request *dns.Msg) {
	reply, question := new(dns.Msg).SetReply(request), request.Question[0]
	reply.Authoritative = true
	switch address, found := z.addresses.Load(strings.ToLower(question.Name)); {
	case !found:
		reply.Rcode = dns.RcodeNameError
	case question.Qtype == dns.TypeA:
		header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: uint32(timeToLive.Seconds())}
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: address.(netip.Addr).AsSlice()}}
	}
	_ = w.WriteMsg(reply) // The caller then sees no answer.
}

var errNoAddress = errors.New("without an address")

// Lookup asks a server for a name's address, as Ask does. It returns the zero address if the question is blocked, refused or cut off.
// Like a pod's resolver it asks again after a server failure, which Cilium's proxy sometimes answers over TCP.
func (h *Host) Lookup(limit time.Duration, protocol corev1.Protocol, server netip.AddrPort, name string) (netip.Addr, error) {
	address, err := h.lookupOnce(limit, protocol, server, name)
	if errors.Is(err, errNoAddress) {
		return h.lookupOnce(limit, protocol, server, name)
	}
	return address, err
}

func (h *Host) lookupOnce(limit time.Duration, protocol corev1.Protocol, server netip.AddrPort, name string) (netip.Addr, error) {
	question, err := new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.TypeA).Pack()
	if err != nil {
		return netip.Addr{}, err
	}
	var length []byte
	if protocol == corev1.ProtocolTCP {
		length = []byte{byte(len(question) >> 8), byte(len(question))}
	}
	answer, err := h.Ask(limit, protocol, server, append(length, question...))
	if errors.Is(err, unix.ECONNRESET) {
		return netip.Addr{}, nil
	}
	if err != nil || len(answer) <= len(length) {
		return netip.Addr{}, err
	}
	var reply dns.Msg
	if err := reply.Unpack([]byte(answer[len(length):])); err != nil || reply.Rcode == dns.RcodeRefused {
		return netip.Addr{}, err
	}
	for _, record := range reply.Answer {
		if a, ok := record.(*dns.A); ok {
			address, _ := netip.AddrFromSlice(a.A.To4())
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("%s looked up %s over %s, and got %s %w", h.Name, name, protocol, dns.RcodeToString[reply.Rcode], errNoAddress)
}
