// Package harness runs the real bulkhead binary against a real PostgreSQL and a real
// API server. Tests share both, and are kept apart by a database, a home namespace and a
// name prefix each. A replica runs as a ServiceAccount with the Helm chart's permissions.
// The only fake is a proxy that records requests and injects faults.
package harness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/internal/ops/local"
)

// Timeout limits every wait. It is long, because only a failing test reaches it.
const Timeout = 60 * time.Second

// Lab is the servers that the tests of one package share.
type Lab struct {
	Binary   string
	Postgres *local.Postgres
	Plane    *local.ControlPlane
	// Kube is a cluster admin's client.
	Kube *kubernetes.Clientset
	Spec *openapi3.T
	// Definitions, if set before Start, are installed before any test runs.
	Definitions []Definition

	dir          string
	routes       routers.Router
	installs     atomic.Int32
	podAddresses atomic.Int32
	teamRoles    func() error
}

// Main is a TestMain: it fills lab, runs the tests and stops everything.
func Main(m *testing.M, lab *Lab) { MainWith(m, lab, local.ControlPlaneOptions{}) }

// MainWith is Main with options for the control plane.
func MainWith(m *testing.M, lab *Lab, options local.ControlPlaneOptions) {
	code := 1
	err := lab.Start(context.Background(), options)
	if err == nil {
		code = m.Run()
	}
	err = errors.Join(err, lab.Stop())
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		code = 1
	}
	os.Exit(code)
}

// Start starts the servers, and builds the binary unless BULKHEAD_BIN or l.Binary names one.
// Call Stop even if it fails.
func (l *Lab) Start(ctx context.Context, options local.ControlPlaneOptions) (err error) {
	l.dir, err = os.MkdirTemp("", "bulkhead-test-")
	if err != nil {
		return err
	}
	l.Spec, err = openapi3.NewLoader().LoadFromData(api.Spec)
	if err != nil {
		return err
	}
	l.routes, err = legacy.NewRouter(l.Spec)
	if err != nil {
		return fmt.Errorf("the API description is not valid: %w", err)
	}
	programs := local.Programs{Log: slog.Default()}
	var group errgroup.Group
	group.Go(func() (err error) {
		if err := l.build(ctx); err != nil {
			return err
		}
		l.Postgres, err = local.StartPostgres(ctx, programs, filepath.Join(l.dir, "postgres"))
		if err != nil {
			return err
		}
		return l.createTemplate(ctx)
	})
	group.Go(func() (err error) {
		l.Plane, err = local.StartControlPlane(ctx, programs, filepath.Join(l.dir, "kubernetes"), options)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	l.teamRoles = sync.OnceValue(l.createTeamRoles)
	l.Kube, err = kubernetes.NewForConfig(l.Config())
	if err != nil {
		return err
	}
	return l.Define(ctx, l.Definitions...)
}

func (l *Lab) build(ctx context.Context) (err error) {
	if l.Binary != "" {
		return nil
	}
	if given := os.Getenv("BULKHEAD_BIN"); given != "" {
		l.Binary, err = filepath.Abs(given)
		return err
	}
	l.Binary = filepath.Join(l.dir, "bulkhead")
	if out, err := exec.CommandContext(ctx, "go", "-C", Root(), "build", "-o", l.dir+"/", "./cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("build bulkhead: %w\n%s", err, out)
	}
	return nil
}

// Config returns a cluster admin's configuration, without a rate limit.
func (l *Lab) Config() *rest.Config {
	config := l.Plane.Config()
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	return config
}

// Stop ends the servers and removes their data. It fails if any run of the binary has reported a data race.
func (l *Lab) Stop() error {
	errs := []error{l.raceReports("*")}
	if l.Plane != nil {
		errs = append(errs, l.Plane.Stop())
	}
	if l.Postgres != nil {
		errs = append(errs, l.Postgres.Stop())
	}
	return errors.Join(append(errs, os.RemoveAll(l.dir))...)
}

// Helm returns the path of helm: the installed one, else conda-forge's.
func Helm(ctx context.Context) (string, error) {
	if path, err := exec.LookPath("helm"); err == nil {
		return path, nil
	}
	dir, err := local.Programs{Log: slog.Default()}.Conda(ctx, "helm", "kubernetes-helm")
	return filepath.Join(dir, "helm"), err
}

// Eventually fails the test unless done returns true within Timeout.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for pause := 2 * time.Millisecond; !done(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out after %s waiting until %s", Timeout, what)
		}
		time.Sleep(pause)
	}
}
