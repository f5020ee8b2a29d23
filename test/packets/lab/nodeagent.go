package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

const agentTokenFile = stateDir + "/agent-token"

// AdmitAgents restarts the server so that the nodes reach it, and their agents may report.
func (b *Bulkhead) AdmitAgents(ctx context.Context) error {
	if err := os.WriteFile(agentTokenFile, []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		return err
	}
	return b.Restart(ctx, "--listen", ":8080", "--agent-token-file", agentTokenFile)
}

// NodeAgent is a running `bulkhead agent`.
type NodeAgent struct{ process *process }

// StartAgent starts the node's agent, and waits until it watches.
func (n *Node) StartAgent(ctx context.Context) (*NodeAgent, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), os.Getenv(binaryVariable), "agent",
		"--node", n.Name, "--server", "http://"+controlPlaneAddress.String()+":8080", "--agent-token-file", agentTokenFile)
	a := &NodeAgent{}
	_ = os.Remove((&process{name: n.Name + "-node-agent"}).logPath()) // An earlier agent's.
	err := n.within(func() (err error) {
		a.process, err = startProcess(n.Name+"-node-agent", cmd)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a, a.process.await(ctx, func() error {
		if !strings.Contains(a.Log(), `"watching"`) {
			return errors.New("it does not watch yet")
		}
		return nil
	})
}

// Stop ends the agent as a kubelet would. It does nothing if the agent has ended.
func (a *NodeAgent) Stop() {
	_ = a.process.cmd.Process.Signal(syscall.SIGTERM)
	<-a.process.exited
}

// Log returns the end of the agent's output.
func (a *NodeAgent) Log() string { return a.process.log() }
