package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// ciliumVariable names the folder that cilium/build fills.
const ciliumVariable = "BULKHEAD_LAB_CILIUM"

// compilers has the clang that the agent compiles its BPF programs with.
const compilers = "/usr/lib/llvm-19/bin"

// ciliumConfig is the ConfigMap cilium-config, and all the configuration that the agents have.
func ciliumConfig() map[string]string {
	const unlimited = `"rate-limit:1000/s,rate-burst:1000,auto-adjust:false,max-wait-duration:10m"`
	return map[string]string{
		"cluster-name": "default", "enable-policy": "default", "ipam": "kubernetes", "enable-ipv6": "false",
		"routing-mode": "tunnel", "tunnel-protocol": "vxlan", "devices": "eth0",
		"enable-k8s-cluster-network-policy": "true", "enable-hubble": "true", "monitor-aggregation": "medium",
		// As in the chart, Hubble's port asks for a client certificate.
		"hubble-listen-address": ":" + hubblePort, "hubble-disable-tls": "false", "hubble-tls-client-ca-files": hubbleTLSDir + "/ca.crt",
		"hubble-tls-cert-file": hubbleTLSDir + "/server.crt", "hubble-tls-key-file": hubbleTLSDir + "/server.key",
		// Socket load balancing would attach programs to the machine's cgroups.
		"kube-proxy-replacement": "false", "bpf-lb-sock": "false", "cgroup-root": noCgroups,
		// The lab has no Envoy and no health endpoint.
		"external-envoy-proxy": "true", "enable-health-checking": "false", "enable-endpoint-health-checking": "false", "enable-gops": "false",
		// Left alone, the maps grow with the machine's memory.
		"bpf-ct-global-tcp-max": "131072", "bpf-ct-global-any-max": "131072", "bpf-nat-global-max": "16384", "bpf-neigh-global-max": "4096",
		"bpf-auth-map-max": "256", "bpf-lb-map-max": "4096", "bpf-sock-rev-map-max": "4096", "bpf-policy-stats-map-max": "4096",
		// By default, a label's change takes 5 to 35 seconds to reach the packets.
		"identity-max-jitter": "0s", "identity-change-grace-period": "2s",
		// The chart turns this on.
		"dnsproxy-enable-transparent-mode": "true",
		// By default a lookup is answered after 100 ms, even if a busy agent has not yet allowed the address.
		"tofqdns-proxy-response-max-delay": "4s",
		// Tests make pods, and ask about them, faster than the default limits allow.
		"k8s-client-qps": "200", "k8s-client-burst": "400",
		"api-rate-limit": fmt.Sprintf(`{"endpoint-create": %[1]s, "endpoint-get": %[1]s, "endpoint-list": %[1]s}`, unlimited),
	}
}

// cilium is the real agent on each node, with its CNI plugin and Hubble. Nothing needs its operator but the definitions.
type cilium struct {
	*Lab
	agents map[*Node]*agent

	settling sync.Mutex
	// settled has a digest of each kind, as the agents last enforced it.
	settled map[Kind]string
}

func ciliumProgram(name string) string { return filepath.Join(os.Getenv(ciliumVariable), "bin", name) }

func prepareCilium(ctx context.Context) ([]string, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("Cilium needs root, to load BPF programs")
	}
	for _, tool := range []string{compilers + "/clang", compilers + "/llc", "bpftool"} {
		if _, err := exec.LookPath(tool); err != nil {
			return nil, fmt.Errorf("%s is missing: apt install clang-19 llvm-19 bpftool", tool)
		}
	}
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("find the lab's source: %w", err)
	}
	build := exec.CommandContext(ctx, filepath.Join(strings.TrimSpace(string(module)), "cilium", "build"))
	build.Stderr = os.Stderr
	dir, err := build.Output()
	if err != nil {
		return nil, fmt.Errorf("build Cilium: %w", err)
	}
	return []string{ciliumVariable + "=" + strings.TrimSpace(string(dir))}, nil
}

func (c *cilium) start(ctx context.Context) error {
	if err := c.install(ctx); err != nil {
		return fmt.Errorf("install Cilium: %w", err)
	}
	c.agents = map[*Node]*agent{}
	for _, n := range c.Nodes {
		started, err := c.startAgent(ctx, n)
		if err != nil {
			return err
		}
		c.agents[n] = started
	}
	for n, a := range c.agents {
		err := a.await(ctx, func() (err error) {
			n.tunnel, err = a.routerAddress(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// install makes the objects that Cilium's chart and operator would.
func (c *cilium) install(ctx context.Context) error {
	definitions := c.Dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	files, _ := filepath.Glob(filepath.Join(os.Getenv(ciliumVariable), "crds", "*.yaml"))
	var creating errgroup.Group
	for _, file := range files {
		creating.Go(func() error {
			text, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			var definition unstructured.Unstructured
			if err := yaml.Unmarshal(text, &definition.Object); err != nil {
				return fmt.Errorf("read %s: %w", file, err)
			}
			_, err = definitions.Create(ctx, &definition, metav1.CreateOptions{})
			return err
		})
	}
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cilium-config"}, Data: ciliumConfig()}
	_, err := c.Kube.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, config, metav1.CreateOptions{})
	err = errors.Join(err, creating.Wait(), c.announce(ctx, "cilium-agent"), os.Mkdir(ciliumConfigDir, 0o755), writeHubbleCertificates())
	for key, value := range config.Data {
		err = errors.Join(err, os.WriteFile(filepath.Join(ciliumConfigDir, key), []byte(value), 0o600))
	}
	return err
}

func (c *cilium) startAgent(ctx context.Context, n *Node) (*agent, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Each link-local address that appears would make the agent compile its programs again.
	if err := n.configure(map[string]string{"ipv6/conf/all/disable_ipv6": "1"}); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	a := newAgent(filepath.Join(stateDir, n.Name+"-cilium"))
	if err := os.Mkdir(a.dir, 0o755); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(context.WithoutCancel(ctx), self, a.dir, c.controlPlane.Kubeconfig())
	cmd.Env = append(os.Environ(), roleVariable+"="+roleAgent, "K8S_NODE_NAME="+n.Name, "CILIUM_K8S_NAMESPACE="+metav1.NamespaceSystem,
		"PATH="+compilers+":"+os.Getenv("PATH"), "GOGC=400", "GOMEMLIMIT=768MiB")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWUTS}
	return a, n.within(func() (err error) {
		a.process, err = startProcess(n.Name+"-cilium", cmd)
		return err
	})
}

func (c *cilium) attach(ctx context.Context, pod *Pod) error {
	if err := pod.ip(ctx, "link set lo up"); err != nil {
		return err
	}
	var result struct {
		IPs []struct{ Address netip.Prefix }
	}
	// As a kubelet does, it tries again: the CNI plugin gives up on an agent that is slow.
	err := c.agents[pod.Spec.Node].await(ctx, func() error {
		output, err := c.cni(ctx, "ADD", pod)
		if err != nil {
			return errors.Join(err, c.detach(ctx, pod))
		}
		return json.Unmarshal(output, &result)
	})
	if err != nil {
		return err
	}
	pod.Address = result.IPs[0].Address.Addr()
	return nil
}

func (c *cilium) detach(ctx context.Context, pod *Pod) error {
	_, err := c.cni(ctx, "DEL", pod)
	return err
}

// cni calls the CNI plugin as a container runtime does.
func (c *cilium) cni(ctx context.Context, command string, pod *Pod) (output []byte, err error) {
	var log strings.Builder
	cmd := exec.CommandContext(ctx, ciliumProgram("cilium-cni"))
	cmd.Stdin = strings.NewReader(`{"cniVersion": "1.0.0", "name": "cilium", "type": "cilium-cni"}`)
	cmd.Stderr = &log
	cmd.Env = []string{
		"CILIUM_SOCK=" + c.agents[pod.Spec.Node].socket(),
		"CNI_COMMAND=" + command, "CNI_CONTAINERID=" + string(pod.uid), "CNI_NETNS=" + pod.path(), "CNI_IFNAME=eth0", "CNI_PATH=/",
		fmt.Sprintf("CNI_ARGS=K8S_POD_NAMESPACE=%s;K8S_POD_NAME=%s;K8S_POD_UID=%s", pod.Spec.Namespace, pod.Spec.Name, pod.uid),
	}
	err = pod.Spec.Node.within(func() (err error) {
		output, err = cmd.Output()
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("CNI %s of %s: %w\n%s\n%s", command, pod.Name, err, output, &log)
	}
	return output, nil
}
