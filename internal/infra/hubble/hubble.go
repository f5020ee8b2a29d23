// Package hubble is a client of Hubble Relay, or of one Cilium agent. It does not look inside a flow.
package hubble

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// window bounds the bytes that are on their way. Beyond it flows wait in the agents, which count those that they overwrite.
const window = 4 << 20

// Client is safe for concurrent use.
type Client struct{ conn *grpc.ClientConn }

// New returns a client of host:port or unix:///path, which connects at its first call. Secure is nil for plain text.
func New(address string, secure *tls.Config) (*Client, error) {
	transport := insecure.NewCredentials()
	if secure != nil {
		transport = credentials.NewTLS(secure)
	}
	if !strings.HasPrefix(address, "unix://") {
		address = "passthrough:///" + address
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport), grpc.WithNoProxy(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window), grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{})))
	return &Client{conn}, err
}

// Close ends all calls.
func (c *Client) Close() { _ = c.conn.Close() }

// Follow visits the events from since on, as far as the nodes still hold them, and then new ones. It returns why it ended.
func (c *Client) Follow(ctx context.Context, since time.Time, visit func(Event)) error {
	stream, err := c.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/observer.Observer/GetFlows")
	if err != nil {
		return plain(err)
	}
	// If sending fails, receiving tells why.
	_ = stream.SendMsg(flowsRequest(since))
	_ = stream.CloseSend()
	var message []byte
	for {
		if err := stream.RecvMsg(&message); errors.Is(err, io.EOF) {
			return errors.New("the server ended the stream, as a relay does that reaches no node")
		} else if err != nil {
			return plain(err)
		}
		visit(parseEvent(message))
	}
}

// Nodes returns the nodes that the relay knows, or the agent itself. A proxy that passes only flows gives errors.ErrUnsupported.
func (c *Client) Nodes(ctx context.Context) ([]Node, error) {
	var message []byte
	parse := parseNodes
	err := c.conn.Invoke(ctx, "/observer.Observer/GetNodes", []byte{}, &message)
	if status.Code(err) == codes.Unimplemented {
		parse = parseServerStatus
		err = c.conn.Invoke(ctx, "/observer.Observer/ServerStatus", []byte{}, &message)
	}
	if status.Code(err) == codes.Unimplemented {
		return nil, errors.ErrUnsupported
	}
	if err != nil {
		return nil, plain(err)
	}
	return parse(message)
}

func plain(err error) error {
	s := status.Convert(err)
	if strings.Contains(s.Message(), "server preface") {
		return fmt.Errorf("%s: check whether the server wants TLS, or a client certificate", s.Message())
	}
	return errors.New(s.Message())
}
