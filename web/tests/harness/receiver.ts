import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A receiver of notifications on loopback, which answers with whatever `status` is by then. */
export async function startReceiver() {
  const receiver = { url: '', status: 200, paths: [] as string[] };
  const server = createServer((request, response) => {
    receiver.paths.push(request.url ?? '');
    response.writeHead(receiver.status).end();
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return receiver;
}
