package lab

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const threadNetwork = "/proc/thread-self/ns/net"

// Host is a network namespace with an address: a node, a pod or a machine outside.
type Host struct {
	Name    string
	Address netip.Addr

	network *os.File
	probes  atomic.Uint32
}

func newHost(name string, address netip.Addr) (*Host, error) {
	h := &Host{Name: name, Address: address}
	err := visit(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		h.network, err = os.Open(threadNetwork)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("make the network namespace of %s: %w", name, err)
	}
	return h, nil
}

// visit runs f on a thread that it may move to another network namespace, and moves it back.
func visit(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := os.Open(threadNetwork)
	if err != nil {
		return err
	}
	defer func() {
		if err := unix.Setns(int(home.Fd()), unix.CLONE_NEWNET); err != nil {
			// Any goroutine could end up sending from the wrong host.
			panic(fmt.Errorf("return to the lab's network namespace: %w", err))
		}
		_ = home.Close()
	}()
	return f()
}

// within runs f on the host. Sockets and processes that f makes stay there.
func (h *Host) within(f func() error) error {
	return visit(func() error {
		if err := unix.Setns(int(h.network.Fd()), unix.CLONE_NEWNET); err != nil {
			return fmt.Errorf("enter %s: %w", h.Name, err)
		}
		return f()
	})
}

// path names the host's namespace to other programs.
func (h *Host) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), h.network.Fd()) }

func (h *Host) output(ctx context.Context, input, program string, args ...string) (string, error) {
	var output []byte
	err := h.within(func() (err error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Stdin = strings.NewReader(input)
		output, err = cmd.CombinedOutput()
		return err
	})
	if err != nil {
		return "", fmt.Errorf("%s on %s: %w\n%s\n%s", program, h.Name, err, input, output)
	}
	return string(output), nil
}

// ip runs commands of ip(8), one to a line.
func (h *Host) ip(ctx context.Context, format string, args ...any) error {
	_, err := h.output(ctx, fmt.Sprintf(format, args...)+"\n", "ip", "-batch", "-")
	return err
}

// configure writes settings under /proc/sys/net, which are the host's alone.
func (h *Host) configure(settings map[string]string) error {
	return h.within(func() error {
		for name, value := range settings {
			if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0); err != nil {
				return fmt.Errorf("configure %s: %w", h.Name, err)
			}
		}
		return nil
	})
}
