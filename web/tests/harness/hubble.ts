import { expect } from '@playwright/test';
import { once } from 'node:events';
import { createServer, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';

const varint = (n: number): number[] => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);

/** A protobuf message by its field numbers. An array is a repeated field. */
type Message = { [field: number]: Value | Value[] };
type Value = number | string | Message;

function encode(message: Message): number[] {
  return Object.entries(message).flatMap(([field, values]) =>
    [values].flat().flatMap((value) => {
      if (typeof value === 'number') return [...varint(Number(field) * 8), ...varint(value)];
      const bytes = typeof value === 'string' ? [...Buffer.from(value)] : encode(value);
      return [...varint(Number(field) * 8 + 2), ...varint(bytes.length), ...bytes];
    }),
  );
}

function grpcFrame(message: Message) {
  const frame = Buffer.from([0, 0, 0, 0, 0, ...encode(message)]);
  frame.writeUInt32BE(frame.length - 5, 1);
  return frame;
}

const node = 'node-1';
const connected = 1;

/** The pod of `namespace/name`, as an Endpoint of Cilium's flow.proto. */
function endpoint(workload: string): Message {
  const [namespace = '', name = ''] = workload.split('/');
  const labels = [`k8s:app=${name}`, `k8s:io.kubernetes.pod.namespace=${namespace}`];
  return { 2: 5000, 3: namespace, 4: labels, 5: `${name}-0`, 6: { 1: name, 2: 'Deployment' } };
}

/** The first packet of a TCP connection, as a GetFlowsResponse of Cilium's observer.proto. */
function flow(source: string, target: string, port: number, refused: boolean): Message {
  const now = Date.now();
  const time = { 1: Math.floor(now / 1000), 2: (now % 1000) * 1e6 };
  const [forwarded, dropped, policyDenied] = [1, 2, 133];
  const verdict: Message = refused ? { 2: dropped, 25: policyDenied } : { 2: forwarded };
  const addresses = { 1: '192.0.2.1', 2: '192.0.2.2' };
  const syn = { 1: { 1: 40_000, 2: port, 3: { 2: 1 } } };
  return {
    1: { 1: time, ...verdict, 5: addresses, 6: syn, 8: endpoint(source), 9: endpoint(target), 11: node },
    1000: node,
    1001: time,
  };
}

/** Stands in for Hubble Relay with one node, on a loopback port. */
export async function startHubble() {
  const followers = new Set<ServerHttp2Stream>();
  const sessions = new Set<ServerHttp2Session>();
  const server = createServer();
  server.on('session', (session) => sessions.add(session));
  server.on('stream', (stream, headers) => {
    // A client that goes away resets its streams.
    stream.on('error', () => undefined).resume();
    stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': 0 }));
    if (headers[':path'] === '/observer.Observer/GetNodes') {
      stream.end(grpcFrame({ 1: { 1: node, 4: connected, 6: Math.floor(process.uptime() * 1e9) } }));
      return;
    }
    stream.write(grpcFrame({ 2: { 1: connected, 2: node } }));
    followers.add(stream);
    stream.on('close', () => followers.delete(stream));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const sender =
    (refused: boolean) =>
    async (source: string, target: string, port = 8080) => {
      await expect.poll(() => followers.size, 'Bulkhead follows the stream').toBeGreaterThan(0);
      for (const stream of followers) stream.write(grpcFrame(flow(source, target, port, refused)));
    };
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    forwards: sender(false),
    refuses: sender(true),
    async stop() {
      for (const session of sessions) session.destroy();
      await once(server.close(), 'close');
    },
  };
}

export type Hubble = Awaited<ReturnType<typeof startHubble>>;
