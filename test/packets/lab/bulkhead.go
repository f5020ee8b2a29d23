package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/bulkhead-dev/bulkhead/api"
)

// bulkheadAddress is always free, on a loopback that is the lab's own.
const bulkheadAddress = "127.0.0.1:8080"

// Bulkhead is the real server, managing the lab's cluster through its Gate.
type Bulkhead struct {
	// API is signed in as the admin.
	API *api.ClientWithResponses

	lab     *Lab
	token   string
	flags   []string
	process *process
}

// StartBulkhead starts the server. A lab has room for one.
func (l *Lab) StartBulkhead(ctx context.Context) (*Bulkhead, error) {
	b := &Bulkhead{lab: l, token: rand.Text() + rand.Text()}
	var err error
	b.API, err = api.Connect("http://"+bulkheadAddress, b.token)
	if err != nil {
		return nil, err
	}
	return b, b.Start(ctx)
}

// Start brings the server back after Stop, and waits until it is in sync. It does nothing if it is running.
func (b *Bulkhead) Start(ctx context.Context) (err error) {
	if b.process != nil {
		return nil
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), os.Getenv(binaryVariable), "serve",
		"--listen", bulkheadAddress,
		"--database-url", b.lab.postgres.URL(),
		"--kubeconfig", b.lab.Gate.Kubeconfig(),
		// A sweep would cover up for a missed event.
		"--sync-schedule", "@every 1h",
	)
	cmd.Args = append(cmd.Args, b.flags...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BULKHEAD_") })
	cmd.Env = append(cmd.Env, "BULKHEAD_ADMIN_TOKEN="+b.token)
	b.process, err = startProcess("bulkhead", cmd)
	if err != nil {
		return err
	}
	return b.AwaitSync(ctx)
}

// Restart replaces the server with one that has more flags, or with none the usual ones.
func (b *Bulkhead) Restart(ctx context.Context, flags ...string) error {
	if err := b.Stop(ctx); err != nil {
		return err
	}
	b.flags = flags
	return b.Start(ctx)
}

// URL is where the API and the page are.
func (*Bulkhead) URL() string { return "http://" + bulkheadAddress }

// AwaitSync waits until the server says that the cluster holds every change.
func (b *Bulkhead) AwaitSync(ctx context.Context) error {
	if b.process == nil {
		return nil
	}
	return b.process.await(ctx, func() error {
		reply, err := b.API.GetSyncWithResponse(ctx)
		if err != nil {
			return err
		}
		if reply.StatusCode() != http.StatusOK || !reply.JSON200.InSync {
			return fmt.Errorf("not in sync: %s", reply.Body)
		}
		return nil
	})
}

// Stop ends the server as a rollout would.
func (b *Bulkhead) Stop(ctx context.Context) error {
	p := b.process
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	b.process = nil
	return Await(ctx, func() error {
		select {
		case <-p.exited:
			return nil
		default:
			return errors.New("bulkhead is still running")
		}
	})
}

// Logged reports whether this server, or an earlier one, has printed a text.
func (*Bulkhead) Logged(text string) bool {
	content, _ := os.ReadFile((&process{name: "bulkhead"}).logPath())
	return strings.Contains(string(content), text)
}

// Log returns the end of the server's output.
func (b *Bulkhead) Log() string { return (&process{name: "bulkhead"}).log() }
