package traffic

import (
	"encoding/hex"
	"net/netip"
	"reflect"
	"testing"

	"github.com/bulkhead-dev/bulkhead/internal/model/records"
	"github.com/bulkhead-dev/bulkhead/internal/model/records/recordtest"
)

func fullConnection() *Connection {
	return &Connection{
		Source:  End{Kind: Address, Namespace: "shop", Name: "web", Labels: map[string]string{"app": "web"}, Address: netip.MustParseAddr("192.0.2.7")},
		Target:  End{Kind: Pods, Namespace: "pay", Name: "ledger", Labels: map[string]string{"app": "ledger"}, Address: netip.MustParseAddr("2001:db8::1")},
		Service: "api", Port: records.Port{Port: 80, Protocol: "TCP"}, Dialled: true, Denied: true, Evidence: "env URL",
	}
}

// Stored rows have these ids. With another encoding, a connection would be stored twice.
func TestConnectionsAreEncodedAsReleased(t *testing.T) {
	for _, c := range []struct {
		connection Connection
		text, id   string
	}{{
		Connection{},
		`{"source":{"kind":"","labels":null},"target":{"kind":"","labels":null},"port":0,"protocol":""}`,
		"d6fe3571b110af3d2ae211d55026094aa393a90d6ed7653dcdf96cee191e51ce",
	}, {
		Connection{Source: End{Labels: map[string]string{}}},
		`{"source":{"kind":"","labels":{}},"target":{"kind":"","labels":null},"port":0,"protocol":""}`,
		"0cdf39e7ebb0fffc3c6d8f7a0a3fd3900557eb7e0c56c08a96b4691dc15e04e2",
	}, {
		*fullConnection(),
		`{"source":{"kind":"address","namespace":"shop","name":"web","labels":{"app":"web"},"address":"192.0.2.7"},` +
			`"target":{"kind":"pods","namespace":"pay","name":"ledger","labels":{"app":"ledger"},"address":"2001:db8::1"},` +
			`"service":"api","port":80,"protocol":"TCP","dialled":true,"denied":true,"evidence":"env URL"}`,
		"d1261258e61b75321b9940c0aeb00dc7b004462de09cfd42c1bda0d9a8956d86",
	}} {
		text, id := c.connection.Encode()
		if string(text) != c.text || hex.EncodeToString(id[:]) != c.id {
			t.Errorf("got  %s %x\nwant %s %s", text, id, c.text, c.id)
		}
		decoded, err := DecodeConnection([]byte(c.text))
		if err != nil || !reflect.DeepEqual(decoded, c.connection) {
			t.Errorf("%s decodes to %+v, %v", c.text, decoded, err)
		}
	}
}

func TestEveryFieldOfAConnectionIsStored(t *testing.T) {
	encode := func(c *Connection) []byte {
		text, _ := c.Encode()
		return text
	}
	full := func() *Connection {
		c := fullConnection()
		c.Opened, c.MaybeAnswer, c.Doubt, c.Source.MaybeSet, c.Target.MaybeSet = true, true, "why", true, true
		c.Source.Domain, c.Target.Domain = "a.example.com", "b.example.com"
		return c
	}
	if decoded, err := DecodeConnection(encode(full())); err != nil || !reflect.DeepEqual(&decoded, full()) {
		t.Errorf("decodes to %+v, %v", decoded, err)
	}
	recordtest.RequireEveryField(t, full, encode, func(path string) bool { return path == "Port.EndPort" || path == "Port.Named" })
}
