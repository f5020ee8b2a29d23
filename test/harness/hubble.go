package harness

import (
	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/test/harness/hubble"
)

// Flow is what a Hubble sends.
type Flow = hubble.Flow

// Hubble is a stand-in for Hubble Relay. Give its Address to a replica as --hubble-address.
type Hubble struct {
	*hubble.Server
	in *Install
}

// Hubble starts one for the rest of the test. Without names, it has one node: node-1.
func (in *Install) Hubble(nodes ...string) Hubble {
	in.T.Helper()
	server, err := hubble.Start(nodes)
	require.NoError(in.T, err)
	in.T.Cleanup(server.Stop)
	return Hubble{server, in}
}

// Send reports flows, with the install's prefix in place of each $ in their ends.
func (h Hubble) Send(flows ...Flow) {
	named := make([]Flow, len(flows))
	for i, f := range flows {
		f.From, f.To = h.in.N(f.From), h.in.N(f.To)
		named[i] = f
	}
	h.Server.Send(named...)
}
