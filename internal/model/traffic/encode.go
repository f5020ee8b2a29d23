package traffic

import (
	"crypto/sha256"
	"encoding/json"

	"github.com/bulkhead-dev/bulkhead/internal/model/document"
	"github.com/bulkhead-dev/bulkhead/internal/model/records"
)

// Encode returns the stored JSON of the connection, and its digest, which identifies the connection.
func (c Connection) Encode() (text []byte, id [sha256.Size]byte) {
	text, _ = json.Marshal(document.Connection{ // It holds nothing that can fail.
		Source: c.Source.document(), Target: c.Target.document(), Service: c.Service, Port: document.Port{Port: c.Port.Port, Protocol: c.Protocol},
		Dialled: c.Dialled, Denied: c.Denied, Evidence: c.Evidence, Opened: c.Opened, MaybeAnswer: c.MaybeAnswer, Doubt: c.Doubt,
	})
	return text, sha256.Sum256(text)
}

// DecodeConnection is the inverse of Encode.
func DecodeConnection(text []byte) (Connection, error) {
	return new(Decoder).Connection(text)
}

func connectionFrom(d document.Connection) Connection {
	return Connection{
		Service: d.Service, Port: records.Port{Port: d.Port.Port, Protocol: d.Protocol},
		Dialled: d.Dialled, Denied: d.Denied, Evidence: d.Evidence, Opened: d.Opened, MaybeAnswer: d.MaybeAnswer, Doubt: d.Doubt,
	}
}

// Encode returns the stored JSON of the end. A file's flows are sorted by it, and a repeated
// import is recognised by a digest of the flows in that order, so it must be stable too.
func (e End) Encode() []byte {
	text, _ := json.Marshal(e.document()) // It holds nothing that can fail.
	return text
}

func (e End) document() document.End {
	return document.End{Kind: string(e.Kind), Namespace: e.Namespace, Name: e.Name, Labels: e.Labels, Address: e.Address, MaybeSet: e.MaybeSet, Domain: e.Domain}
}

func endFrom(d document.End) End {
	return End{Kind: EndKind(d.Kind), Namespace: d.Namespace, Name: d.Name, Labels: d.Labels, Address: d.Address, MaybeSet: d.MaybeSet, Domain: d.Domain}
}
