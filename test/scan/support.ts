import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll } from 'vitest';

/** A server for the fixtures' database URLs to name. The scan must never connect to it. */
export async function startWitness() {
  const witness = { port: 0, connections: 0 };
  const server = createServer((socket) => {
    witness.connections++;
    socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => void server.close());
  return Object.assign(witness, { port: server.address().port });
}
